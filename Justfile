# `eval "$(.ci/install)"` provides every program that these recipes need.

_list:
    @just --list --unsorted

# Run the tests that need only Rust and a C compiler
test *FILTER:
    cargo test --locked {{ FILTER }}

# Run those, and the ones that need ripgrep, git, bubblewrap and real MCP clients
test-all:
    cargo test --locked -- --include-ignored --skip stress_

# Check formatting, lints, types and documentation
lint:
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets -- --deny warnings
    RUSTDOCFLAGS='--deny warnings' cargo doc --locked --no-deps --package holdall
    ruff format --check .
    ruff check .
    mypy --strict bench

# Build the committed components again, after a change to wit/ or components/
components:
    cargo run --locked --package xtask

# Kill a commit at random, 1,000 times
stress:
    cargo test --locked --test suite stress_ -- --ignored --nocapture

# Measure beside the peers; docs/performance.md has the method
bench *OPTIONS:
    cargo build --locked --release --package holdall-cli
    python3 -m bench "${CARGO_TARGET_DIR:-target}/release/holdall" {{ OPTIONS }}
