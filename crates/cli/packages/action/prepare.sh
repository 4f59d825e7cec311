#!/usr/bin/env bash
# Finds or downloads ttyward, and names a store that holds this step's run and no other.
set -euo pipefail

version=0.2.0
folder=$(mktemp -d "$RUNNER_TEMP/ttyward.XXXXXX")

# It quotes no input, which could spell a workflow command.
fail() {
  echo "::error title=ttyward::$1"
  exit 1
}

download() {
  local arch os name url
  case "$RUNNER_ARCH" in
    X64) arch=x86_64 ;;
    ARM64) arch=aarch64 ;;
    *) fail "ttyward is released for x86-64 and Arm64 only" ;;
  esac
  case "$RUNNER_OS" in
    Linux) os=linux ;;
    macOS) os=macos ;;
    *) fail "ttyward runs on Linux and macOS only" ;;
  esac
  [[ -n "$TTYWARD_ACTION_REPOSITORY" ]] ||
    fail "a local copy of the action has no release to download; set the input 'binary'"
  name="ttyward-$version-$arch-$os"
  url="$GITHUB_SERVER_URL/$TTYWARD_ACTION_REPOSITORY/releases/download/v$version/$name.tar.gz"
  cd "$folder"
  curl --fail --silent --show-error --location --retry 3 --remote-name-all "$url" "$url.sha256" ||
    fail "cannot download $name.tar.gz and its checksum"
  shasum --algorithm 256 --check --status "$name.tar.gz.sha256" ||
    fail "$name.tar.gz does not match its checksum"
  tar -xzf "$name.tar.gz"
  binary="$folder/$name/bin/ttyward"
}

if [[ -z "$TTYWARD_ACTION_BINARY" ]]; then
  download
elif ! binary=$(type -P -- "$TTYWARD_ACTION_BINARY") || [[ "$binary" == *[[:cntrl:]]* ]]; then
  fail "the input 'binary' names no program"
fi
printf 'binary=%s\nstore=%s\n' "$binary" "$folder/store" >>"$GITHUB_OUTPUT"
