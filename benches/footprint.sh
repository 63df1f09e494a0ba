#!/usr/bin/env bash
# What the process itself costs: the time to count 1 KB, the speed of `generate`, and the peak memory under each cap.
# TALLYMILL names another binary than the release build.
set -euo pipefail
tallymill=${TALLYMILL:-$(dirname "$0")/../target/release/tallymill}
work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
TIMEFORMAT='%R elapsed, %U user, %S system'

"$tallymill" generate --size 1K -o "$work/tiny"
echo "Milliseconds to count 1 KB, over 1,000 runs:"
time for _ in {1..1000}; do "$tallymill" count "$work/tiny" -q > /dev/null; done

for kind in zipf unique urls; do
  echo "Seconds to generate 300 MB of $kind:"
  time "$tallymill" generate --kind $kind --size 300000000 -q > /dev/null
done

for kind in unique urls; do
  "$tallymill" bench --kind $kind --size 300M --memory 16M,24M,64M,256M,300M --threads 1,2,64 --repeat 1 |
    sed -n '/Memory and disk/,/^$/p'
done
