#!/usr/bin/env bash
# Redraws docs/images/bench.png from a fresh report. Needs chromium and pngquant.
# TALLYMILL names another binary than the release build.
set -euo pipefail
project=$(dirname "$0")/..
tallymill=${TALLYMILL:-$project/target/release/tallymill}
work=$(mktemp -d); trap 'rm -rf "$work"' EXIT

"$tallymill" bench --size 400M --memory 16M,64M --codec zstd,lz4,none --fan-in 4,64 --report "$work/report.html"
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --hide-scrollbars --user-data-dir="$work/profile")
((EUID != 0)) || flags+=(--no-sandbox)
chromium "${flags[@]}" --window-size=1000,830 --screenshot="$work/report.png" "file://$work/report.html" 2> /dev/null
pngquant 64 - < "$work/report.png" > "$project/docs/images/bench.png"
