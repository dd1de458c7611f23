#!/usr/bin/env bash
# Installs the last commit in three ways, by cargo and by pip from a git URL and from the packaged crates, and runs each
# copy from outside the checkout. Each way compiles the workspace, so .ci/run names only `git`: try them all before a release.
#
# Usage: .ci/install.sh [git] [packages] [pip]
set -euo pipefail

repository=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Shared by the builds, so that dependencies are compiled once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$work/target}

try() {
    mkdir "$work/$1/empty"
    cd "$work/$1/empty"
    PATH=$work/$1/bin:/usr/bin:/bin
    peakflock init scenario >/dev/null
    peakflock run --json | grep '"agents_finished":9' >/dev/null
    peakflock learn --json | grep '"evaluations"' >/dev/null
    test -s peakflock-out/run-001/report.html -a -s peakflock-out/learn-001/model.json
    echo "The copy installed from $1 works."
}

from_git() {
    cargo install --quiet --locked --git "file://$work/clone" --root "$work/git" peakflock
}

from_pip() {
    python3 -m venv "$work/pip"
    "$work/pip/bin/pip" install --quiet "git+file://$work/clone"
    "$work/pip/bin/python" "$repository/examples/tour.py"
}

# The packages name each other only by version, so a patch stands in for the registry.
from_packages() {
    local patches=()
    for folder in unpacked/peakflock-[a-z]*; do
        name=$(basename "${folder%-*}")
        patches+=(--config "patch.crates-io.$name.path='$work/$folder'")
    done
    cargo install --quiet "${patches[@]}" --path unpacked/peakflock-[0-9]* --root "$work/packages"
}

cd "$work"
git clone --quiet "$repository" clone
(cd clone && cargo package --quiet --workspace --exclude peakflock-python --no-verify --target-dir "$work/packed")
mkdir unpacked
for package in packed/package/*.crate; do
    tar -C unpacked -xzf "$package"
    for file in README.md LICENSE-APACHE LICENSE-MIT; do
        cmp "clone/$file" "unpacked/$(basename "$package" .crate)/$file"
    done
done

(($#)) || set -- git packages pip
for way; do
    "from_$way"
done
rm -rf clone unpacked
for way; do
    (try "$way")
done
