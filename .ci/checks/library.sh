#!/usr/bin/env bash
# The library stands without the command line, and the example of a strategy runs.
set -euo pipefail

dependencies=$(cargo tree --locked --package peakflock --no-default-features --edges normal)
if grep clap <<<"$dependencies"; then
    echo "The library depends on clap." >&2
    exit 1
fi
cargo run --release --locked --example own_strategy | grep '^strips '
