#!/usr/bin/env bash
# Times `tallymill count` on one corpus in each input format, and on many small files against `find | xargs cat`.
#
#   benches/inputs.sh [MEGABYTES [FILES [RUNS]]]      (default: 300, 100000 and 3)
#
# TALLYMILL names the binary. The files go in a folder under TMPDIR, or /var/tmp.
set -euo pipefail
export LC_ALL=C
tallymill=$(realpath "${TALLYMILL:-target/release/tallymill}")
megabytes=${1:-300} files=${2:-100000} runs=${3:-3}
work=$(mktemp -d "${TMPDIR:-/var/tmp}/inputs-bench.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

median() {
  local TIMEFORMAT=%R
  for _ in $(seq "$runs"); do rm -f counts; { time "$@" 2>&3; } 2>&1; done 3>&2 | sort -n | sed -n "$(((runs + 1) / 2))p"
}
count() { "$tallymill" count -q --memory 256M "$1" -o counts; }
read_all() { find small -type f -print0 | xargs -0 cat > /dev/null; }

# Documents of 20 lines. Generated words need no quoting.
"$tallymill" generate -q --kind zipf --size "${megabytes}M" --seed 1 -o corpus.txt
documents() {
  awk -v before="$1" -v between="$2" -v after="$3" '
    { printf "%s%s", NR % 20 == 1 ? before : between, $0 }
    NR % 20 == 0 { print after }
    END { if (NR % 20) print after }' corpus.txt
}
documents '{"id":1,"text":"' '\\n' '"}' > corpus.jsonl
{ echo id,text; documents '1,"' '\n' '"'; } > corpus.csv
{ echo '['; sed '$!s/$/,/' corpus.jsonl; echo ']'; } > corpus.json
gzip -k corpus.jsonl
zstd -q corpus.jsonl

for input in corpus.{txt,jsonl,json,csv,jsonl.gz,jsonl.zst}; do
  printf '%-18s %s s\n' "$input" "$(median count "$input")"
  [[ -e expected ]] || cp counts expected
  cmp counts expected
done

mkdir small
head -c "$((files * 2000))" corpus.txt | split -b 2000 -a 7 -d - small/
ours=$(median count small) theirs=$(median read_all)
echo "$(find small -type f | wc -l) files of 2 KB: tallymill $ours s, find | xargs cat $theirs s"
