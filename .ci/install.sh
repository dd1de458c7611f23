#!/usr/bin/env bash
# Installs the last commit in three ways, by cargo and by pip from a git URL and from the packaged crates, and runs each
# copy from outside the checkout. It compiles everything, which takes too long for .ci/run: use it before a release.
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

git clone --quiet "$repository" "$work/clone"
cd "$work"
cargo install --quiet --locked --git "file://$work/clone" --root "$work/git" peakflock
python3 -m venv "$work/pip"
"$work/pip/bin/pip" install --quiet "git+file://$work/clone"

# The packages name each other only by version, so a patch stands in for the registry.
(cd clone && cargo package --quiet --workspace --exclude peakflock-python --no-verify --target-dir "$work/packed")
rm -rf clone
mkdir unpacked
patches=()
for package in packed/package/*.crate; do
    tar -C unpacked -xzf "$package"
    folder=$(basename "$package" .crate)
    [ "${folder%-*}" = peakflock ] ||
        patches+=(--config "patch.crates-io.${folder%-*}.path='$work/unpacked/$folder'")
done
cargo install --quiet "${patches[@]}" --path unpacked/peakflock-[0-9]* --root "$work/packages"
rm -rf unpacked

(try git)
(try packages)
(try pip)
"$work/pip/bin/python" "$repository/examples/tour.py"
