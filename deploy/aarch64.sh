#!/usr/bin/env bash
# Cross-builds peakflock for a 64-bit ARM computer, and flies it under qemu beside a vehicle that is built for this one.
#
# It needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user, and Rust's library for the target:
#     rustup target add aarch64-unknown-linux-gnu
# Without rustup, install Debian's rustc-web and libstd-rust-web-dev:arm64, and set CROSS_RUSTC=/usr/bin/rustc.
set -euo pipefail
cd "$(dirname "$0")/.."

target=aarch64-unknown-linux-gnu
RUSTC="${CROSS_RUSTC:-rustc}" CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    cargo build --release --locked --package peakflock --target $target --target-dir target/cross
cargo build --release --locked
arm=target/cross/$target/release/peakflock
native=target/release/peakflock

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
$native key "$work/key"

# Ticks are five times as long as the example's, since an emulator is slow.
fly() {
    local id=$1
    shift
    timeout --foreground --kill-after 10 300 "$@" vehicle examples/vehicle/pond.toml --id "$id" --out "$work/$id" --key-file "$work/key" \
        --set swarm.agents=2 --set vehicle.speed=6 --set duration=120 --tick 0.5 \
        --listen "127.0.0.1:$((7610 + id))" --peers 127.0.0.1:7610,127.0.0.1:7611 \
        -- python3 examples/vehicle/driver.py --origin 10 60 --start $((15 + 20 * id)) 10
}
fly 0 $native &
peer=$!
# The loader would otherwise find any libc6:arm64, which is another version, and hang.
fly 1 qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=/usr/aarch64-linux-gnu/lib $arm
wait $peer

python3 - "$work" <<'CHECK'
import json, math, sys

for own, other in [(0, 1), (1, 0)]:
    with open(f"{sys.argv[1]}/{own}/summary.json") as file:
        summary = json.load(file)
    peak = summary["estimate"]
    miss = math.hypot((peak["x"] - 10) * 55_660 - 72, (peak["y"] - 60) * 111_320 - 68)
    assert summary["peers_heard"] == [other] and summary["heard"]["malformed"] == 0, summary
    assert summary["heard"]["used"] > 1.5 * summary["flight"]["ticks_flown"], summary
    assert miss < 5 and summary["metres_from_home"] < 5, summary
CHECK
echo "Both found the peak and came home. Copy $arm to the vehicle."
