#!/usr/bin/env bash
# How the folders beside this script were written. They are never written again: each stands for a user's own.
# Usage, in this folder: make.sh PEAKFLOCK, with a build of commit 60d5cb2.
set -euo pipefail
peakflock=$1
address=127.0.0.1:7411

# Kills the newest background job once the file holds the pattern.
kill_at() {
    until grep -qsE "$2" "$1"; do sleep 0.01; done
    kill -KILL $!
    wait $! || true
}

"$peakflock" run plain.toml --in-process --set ticks=3 --set 'model.grid=[9,9]' --out finished-run
"$peakflock" compare plain.toml --strategies seek --seeds 2 --out finished-compare
"$peakflock" map finished-run/tracks.csv --variable reading --set 'model.grid=[9,9]' --out finished-map
"$peakflock" learn navigation.toml --in-process --out finished-learn
"$peakflock" respond finished-learn/model.json observations.csv >responses.csv
vehicle=(vehicle --id 0 --set sensor.noise_sd=0.05 --set 'model.grid=[9,9]' --tick 0.02 --stale-after 0.5)
"$peakflock" "${vehicle[@]}" --set ticks=30 --out finished-vehicle -- python3 ../../vehicles/scripted.py none

for scenario in plain stormy lake; do
    "$peakflock" agent --server $address --patience 1 &
    "$peakflock" agent --server $address --patience 1 &
    "$peakflock" field-server $scenario.toml --listen $address --real-time 20 --out "unfinished-$scenario" &
    kill_at "unfinished-$scenario/checkpoint.json" '"mark"'
    wait
done
"$peakflock" learn navigation.toml --in-process --set award.missions=200 --out unfinished-learn &
kill_at unfinished-learn/checkpoint.json '"this process"'
"$peakflock" "${vehicle[@]}" --set ticks=100 --out unfinished-vehicle -- python3 ../../vehicles/scripted.py none &
kill_at unfinished-vehicle/state.json '"time":[2-9][0-9]'
rm orders.jsonl
# Maps and reports are large, and one report stands for all.
rm finished-run/*.tif finished-{run,map,vehicle}/map.csv finished-{compare,map,learn,vehicle}/report.html
