#!/usr/bin/env bash
# Trains the example policy, then scores it beside plain `seek` on fields that it never saw.
# Usage, from the repository's root after a release build: benches/swarm/policy.sh [SEEDS]
set -euo pipefail

peakflock=${PEAKFLOCK:-target/release/peakflock}
out="peakflock-out/policy-benchmark"

time "$peakflock" learn examples/navigation/problem.toml --out "$out/policy" --force
"$peakflock" compare examples/navigation/mission.toml --seed 9001 --seeds "${1:-200}" --strategies seek,policy \
    --set "swarm.policy=$out/policy/model.json" --out "$out/scores" --force
