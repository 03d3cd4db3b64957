# `eval "$(.ci/install)"` provides every program that these recipes need.

binary := quote(env("CARGO_TARGET_DIR", "target") / "release/holdall")

_list:
    @just --list --unsorted

# Run the tests that need only Rust and a C compiler
test *FILTER:
    cargo test --locked {{ FILTER }}

# Run those, and the ones that need other programs
test-all:
    for package in typescript examples/typescript; do (cd $package && npm ci --silent) || exit; done
    just with-servers cargo test --locked -- --include-ignored --skip stress_

# Run a command beside a fresh PostgreSQL and S3 server
with-servers +COMMAND:
    tests/with-servers {{ COMMAND }}

# Apply docs/deploy to a real Kubernetes API server; needs conda-forge's kubernetes-server, kubernetes-client and etcd
check-manifests:
    tests/check-manifests

# Check formatting, lints, types and documentation
lint:
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets -- --deny warnings
    cargo run --locked --quiet --package xtask -- lint
    RUSTDOCFLAGS='--deny warnings' cargo doc --locked --no-deps --package holdall
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    cargo deny --locked --log-level error check licenses
    ruff format --check .
    ruff check .
    mypy --strict bench python/holdall release
    for package in typescript examples/typescript; do (cd $package && npm ci --silent && npm run --silent check) || exit; done
    for plugin in examples/csv-summary host/front-doors/plugins/templates/python; do just _type-check $plugin; done

# A plugin's `wit_world` module exists only once it has been generated from the WIT.
_type-check PLUGIN:
    #!/usr/bin/env bash
    set -euo pipefail
    stubs=$(mktemp -d) && trap 'rm -r "$stubs"' EXIT
    wit={{ PLUGIN }}/wit && [[ -d $wit ]] || wit={{ PLUGIN }}/../plugin.wit
    componentize-py --quiet --wit-path "$wit" --world plugin bindings "$stubs"
    MYPYPATH=$stubs mypy --strict --follow-imports=silent --cache-dir=/dev/null {{ PLUGIN }}/app.py

# Build the committed components again, after a change to anything that goes into them
components:
    cargo run --locked --package xtask

# Check that the committed components are, byte for byte, what their sources build
check-components: components
    git diff --exit-code --stat -- components/dist tests/fixtures docs/reference.md

# Kill commits at random, race the index against changes, and segment the source files in these folders, joined by colons
stress SOURCES=(env("CARGO_HOME", home_directory() / ".cargo") + ":/usr/include:/usr/lib:/usr/share"):
    HOLDALL_SOURCES={{ quote(SOURCES) }} cargo test --locked --release stress_ -- --ignored --nocapture

_optimised:
    cargo build --locked --release --package holdall-cli --package holdall-bench-call

# Measure beside the peers; docs/performance.md has the method
bench *OPTIONS: _optimised
    python3 -m bench {{ binary }} {{ OPTIONS }}

# Score reading against a folder of public files and its manifest.json
corpus FOLDER=env("HOLDALL_CORPUS", ""): _optimised
    python3 -m bench.corpus {{ binary }} {{ quote(FOLDER) }}

# Make random edits to the Office files in a folder, and check each; needs LibreOffice
edits FOLDER *OPTIONS: _optimised
    python3 -m bench.edits {{ binary }} {{ quote(FOLDER) }} {{ OPTIONS }}

# Compare the text of each PDF in a folder with pdftotext's
pdf-text FOLDER: _optimised
    python3 -m bench.pdf_text {{ binary }} {{ quote(FOLDER) }}

# Score search against a folder with documents.jsonl and queries.jsonl
ranking FOLDER: _optimised
    python3 -m bench.ranking {{ binary }} {{ quote(FOLDER) }}

# Score search on code: see `python3 -m bench.code_search --help`
code-search *OPTIONS: _optimised
    python3 -m bench.code_search {{ binary }} {{ OPTIONS }}

# Compare references with a language server's, and try renames: see `python3 -m bench.renames --help`
[positional-arguments]
renames *OPTIONS: _optimised
    python3 -m bench.renames {{ binary }} "$@"

# Run real coding agents, which must be installed, with what `holdall setup` writes and a scripted model
check-agents *CLIENTS="claude-code codex gemini-cli": _optimised
    python3 tests/clients/coding_agents.py "$(realpath {{ binary }})" {{ CLIENTS }}

# Fuzz each parser of our own; needs cargo-fuzz
fuzz SECONDS="600" *TARGETS=`ls fuzz/seeds`:
    #!/usr/bin/env bash
    set -euo pipefail
    cp Cargo.lock fuzz/
    for target in {{ replace(TARGETS, "\n", " ") }}; do
        mkdir -p fuzz/corpus/$target
        cargo fuzz run --sanitizer none --debug-assertions --release $target fuzz/{corpus,seeds}/$target -- -max_total_time={{ SECONDS }} -timeout=10
    done

# Make 100,000 mixed calls from 32 clients, and check that memory and open files stay flat
soak: _optimised
    python3 -m bench.soak {{ binary }}

# Step past each limit of docs/limits.md, and check that cost grows no faster than a job
limits *ONLY: _optimised
    python3 -m bench.limits {{ binary }} {{ ONLY }}

# Build the release archive, the wheel and the npm package, in dist/
dist:
    release/build

# Add the archive for Apple silicon to dist/; needs cargo-zigbuild, zig and that Rust target
dist-macos:
    release/build-macos

# Install from git, from the crates, from the archive, from the wheel and from the npm package, and run each
check-installs: dist check-bundle
    release/check

# Run the bundle of the archive in dist/ under the stock wasmtime
check-bundle:
    release/check-bundle
