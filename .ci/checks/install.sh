#!/usr/bin/env bash
# The last commit installs from a git URL and runs outside the checkout, and its packages are whole.
set -euo pipefail

# A copy, so that the dependencies are not compiled again and the other checks' binary stays as it is.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir "$copy/release"
cp -a target/release/{.fingerprint,build,deps} "$copy/release"
# Cargo never looks for changes in a git checkout, so it would take our own crates as built.
rm -r "$copy"/release/.fingerprint/peakflock*
CARGO_TARGET_DIR=$copy .ci/install.sh git
