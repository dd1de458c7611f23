#!/usr/bin/env bash
# Lints and type-checks the page's scripts, and then drives the pages in headless Chromium.
set -euo pipefail

if ! command -v chromedriver >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends chromium chromium-driver fonts-inter >/dev/null
fi
"$PYTHON" -m pip install --quiet deno rasterio selenium shapely

(
    cd crates/view/assets
    export DENO_NO_UPDATE_CHECK=1
    "$PYTHON" -m deno fmt --check
    "$PYTHON" -m deno lint
    "$PYTHON" -m deno check main.js
)
"$PYTHON" tests/viewer/browser.py target/release/peakflock target/screenshots
