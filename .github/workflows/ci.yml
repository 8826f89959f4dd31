name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Let bubblewrap make its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >>"$GITHUB_PATH"
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: brew install go tmux
      - run: .ci/run tools test release

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - name: Keep the samples' line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: cargo test --locked --no-fail-fast

  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - name: Install the cross toolchain
        run: |
          rustup target add aarch64-apple-darwin x86_64-apple-darwin \
            aarch64-unknown-linux-musl x86_64-unknown-linux-musl x86_64-pc-windows-gnu
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild==0.24.0 ziglang==0.17.1
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - run: .ci/release
      - run: .ci/run tools try_release
      - name: Pack it, since an artifact would lose the marks that make files programs
        run: tar -czf release.tar.gz -C target dist
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release.tar.gz

  try-release:
    needs: release
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, ubuntu-24.04-arm, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - run: tar -xzf release.tar.gz
      - name: Run the demo night from the marketplace's plugin
        run: dist/marketplace/tao/bin/tao demo
      - name: Run it from the package
        run: |
          platform=$(node -p 'process.platform + "-" + process.arch')
          npm install --global --offline ./dist/npm/tao-skills-[0-9]*.tgz ./dist/npm/tao-skills-"$platform"-*.tgz
          tao install
          tao demo
          tao uninstall
