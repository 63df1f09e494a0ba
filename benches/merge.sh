#!/usr/bin/env bash
# Times `tallymill merge` against `sort -m | awk` on eight sorted count files, and checks that they agree.
#
#   benches/merge.sh [MEGABYTES_PER_FILE [RUNS]]      (default: 100 and 3)
#
# TALLYMILL names the binary. The files go in a folder under TMPDIR, or /var/tmp.
set -euo pipefail
export LC_ALL=C
tallymill=$(realpath "${TALLYMILL:-target/release/tallymill}")
megabytes=${1:-100} runs=${2:-3}
work=$(mktemp -d "${TMPDIR:-/var/tmp}/merge-bench.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# Word pairs, as from eight parts of one corpus: the common keys are in every file, and most are in one.
for seed in 1 2 3 4 5 6 7 8; do
  "$tallymill" generate -q --kind zipf --size "$((megabytes * 3))M" --seed "$seed" |
    "$tallymill" count -q --ngrams 2 -o whole
  head -c "${megabytes}000000" whole | sed '$d' > "$seed.tsv"
done
echo "input: $(cat ?.tsv | wc -lc | awk '{ print $1 " rows, " $2 " bytes" }')"

ours() { "$tallymill" merge -q ?.tsv --memory 256M > ours; }
theirs() {
  sort -m -t $'\t' -k1,1 ?.tsv | awk -F '\t' '
    $1 "" != key { if (NR > 1) printf "%s\t%.0f\n", key, sum; key = $1 ""; sum = 0 }
    { sum += $2 }
    END { printf "%s\t%.0f\n", key, sum }' > theirs
}
median() {
  local TIMEFORMAT=%R
  for _ in $(seq "$runs"); do rm -f "$1"; { time "$1" 2>&3; } 2>&1; done 3>&2 | sort -n | sed -n "$(((runs + 1) / 2))p"
}
fast=$(median ours) slow=$(median theirs)
cmp ours theirs
awk -v fast="$fast" -v slow="$slow" -v awk="$(basename "$(realpath "$(command -v awk)")")" \
  'BEGIN { printf "tallymill merge: %.2f s\nsort -m | %s: %.2f s\nratio: %.1f\n", fast, awk, slow, slow / fast }'
