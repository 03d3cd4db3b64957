name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      # Ubuntu keeps user namespaces from bubblewrap otherwise.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      # Only here, since it fetches a database.
      - run: eval "$(.ci/install)" && cargo deny --locked check advisories
      - run: eval "$(.ci/install)" && just check-installs
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist

  macos:
    runs-on: macos-26
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: taiki-e/install-action@v2
        with:
          tool: just
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: just test

  # The host does not build on Windows. The bundle is what runs there.
  windows:
    needs: linux
    runs-on: windows-2025
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: taiki-e/install-action@v2
        with:
          tool: just,wasmtime@48
      - uses: actions/download-artifact@v4
        with:
          name: linux
          path: dist
      - run: just check-bundle
