#!/usr/bin/env bash
# The last commit installs from a git URL and runs outside the checkout, and its packages are whole.
set -euo pipefail

# A copy, so that the dependencies are not compiled again and the other checks' binary stays as it is.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir "$copy/release"
cp -a target/release/{.fingerprint,build,deps} "$copy/release"
CARGO_TARGET_DIR=$copy .ci/install.sh git
