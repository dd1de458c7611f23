#!/usr/bin/env bash
# Trains the example policy and one constant response, then scores both on fields and conditions that neither saw.
# Usage, from the repository's root after a release build: benches/swarm/policy.sh [SEEDS]
set -euo pipefail

peakflock=${PEAKFLOCK:-target/release/peakflock}
seeds=${1:-60}
out="peakflock-out/policy-benchmark"
problem=examples/navigation/problem.toml

time "$peakflock" learn $problem --out "$out/policy" --force
# One species in the middle of the conditions gives a model that ignores them.
"$peakflock" learn $problem --out "$out/constant" --force \
    --set 'observation.samples=[1,1]' --set search.evaluations=96

score() {
    "$peakflock" compare examples/navigation/mission.toml --seed 9001 --seeds "$seeds" --set ticks=200 \
        --sweep radio.loss=0.2,0.75 --strategies "$2" --set "swarm.policy=$out/$1/model.json" \
        --out "$out/$1-scores" --force
}
score policy policy,seek,switching
score constant policy
