# A version tag builds every package on four platforms, and drafts a release that holds them.
name: release

on:
  push:
    tags: ["v*"]
  # Started by hand, it only builds.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A binary needs the glibc that it was built with, so the Linux images are old ones.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # `dist` installs from this clone, which must not be shallow.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install `timeout`, which the checks use
        if: runner.os == 'macOS'
        run: brew install coreutils
      - name: Install the pinned Rust
        run: rustup toolchain install
      - name: Check that the tag is the version
        if: github.event_name == 'push'
        run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')
          test "$GITHUB_REF_NAME" = "v$version"
      - name: Build, install and test the packages
        run: cargo xtask dist
      - name: Gather the files and their checksums
        env:
          # The npm module for a registry is the same on every platform, so only one gives it.
          GIVES_NPM_MODULE: ${{ matrix.runner == 'ubuntu-22.04' }}
        run: |
          mkdir release
          cp target/dist/*.{tar.gz,whl} target/dist/ttyward-[a-z]*.tgz release
          if [[ "$GIVES_NPM_MODULE" == true ]]; then cp target/dist/registry/*.tgz release; fi
          cd release
          for file in *; do shasum --algorithm 256 "$file" >"$file.sha256"; done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: release
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: release
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
