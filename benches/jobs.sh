#!/usr/bin/env bash
# Times sort, wordcount and the library beside their peers, and checks that both sides write the same bytes.
#
#   benches/jobs.sh sort [FILE]        sort beside GNU sort
#   benches/jobs.sh sort-keys [FILE]   the same with -t, -k2,2n
#   benches/jobs.sh wordcount [FILE]   wordcount beside Hadoop, with 1 and 7 reducers
#   benches/jobs.sh example [FILE]     examples/word_count.rs beside tallymill count
#   benches/jobs.sh sorter [COUNT]     Sorter beside the ext-sort crate, on 50 million strings
#
# Without FILE it makes BYTES (1000000000) of input. MIB (256) is the memory of both sides, and RUNS (3) the runs
# that the median is taken of. HADOOP is the command that takes `-D k=v IN OUT`, such as
# "hadoop jar hadoop-mapreduce-examples.jar wordcount". Build first: cargo build --release --bins --examples
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
tallymill=${TALLYMILL:-$root/target/release/tallymill}
bytes=${BYTES:-1000000000} mib=${MIB:-256} runs=${RUNS:-3} input=${2:-}
work=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
trap 'rm -rf "$work"' EXIT
export LC_ALL=C TMPDIR=$work

# measure NAME COMMAND...: leaves the output in $work/NAME.out or $work/NAME.dir, and the median in $seconds.
measure() {
  local name=$1 kib; shift
  read -r seconds kib < <(for _ in $(seq "$runs"); do
    rm -rf "$work/$name".{out,dir}
    /usr/bin/time -o "$work/time" -f '%e %M' "$@" >"$work/$name.out" 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
    cat "$work/time"
  done | sort -n | sed -n "$(((runs + 1) / 2))p")
  printf '%-10s %8.2f s %6d MiB\n' "$name" "$seconds" $((kib / 1024))
}
# against NAME COMMAND...: measures the other side, and compares it with what was measured before.
against() {
  local before=$seconds
  measure "$@"
  awk "BEGIN { printf \"$1 takes %.2f times as long\n\", $seconds / $before }"
}
corpus() { [[ $input ]] || "$tallymill" generate --kind "$1" --size "$bytes" -o "${input:=$work/input}"; }
table() {
  [[ $input ]] && return
  input=$work/input
  awk -v left="$bytes" 'BEGIN { srand(1); while (left > 0) {
    line = sprintf("user%d,%.2f,%x%x,item %d", rand() * 1e7, (rand() - 0.1) * 1e6, rand() * 2^30, rand() * 2^30, rand() * 1e4)
    print line; left -= length(line) + 1 } }' >"$input"
}
sorts() {
  measure tallymill "$tallymill" sort -S "${mib}M" --parallel "$(nproc)" "$@" "$input"
  against gnu sort -S "${mib}M" --parallel "$(nproc)" "$@" "$input"
  cmp "$work"/{tallymill,gnu}.out
}

case ${1:-} in
  sort) corpus urls; sorts ;;
  sort-keys) table; sorts -t, -k2,2n ;;
  wordcount)
    corpus zipf
    for reducers in 1 7; do
      echo "reducers: $reducers"
      measure tallymill "$tallymill" wordcount --memory "${mib}M" -D mapreduce.job.reduces=$reducers "$input" "$work/tallymill.dir"
      runs=1 against hadoop ${HADOOP:?name the command that runs WordCount} -D mapreduce.job.reduces=$reducers "$input" "$work/hadoop.dir"
      diff -rq -x '*.crc' "$work"/{tallymill,hadoop}.dir
    done ;;
  example)
    corpus zipf
    measure count "$tallymill" count "$input"
    against example "$(dirname "$tallymill")/examples/word_count" "$input"
    cmp "$work"/{count,example}.out ;;
  sorter)
    cp "$root/Cargo.lock" "$root/benches/sorter/" # the same versions as the command has
    cargo build -q --release --manifest-path "$root/benches/sorter/Cargo.toml" --target-dir "$root/target"
    measure tallymill "$root/target/release/sorter-bench" tallymill "${2:-50000000}" "$mib"
    against ext-sort "$root/target/release/sorter-bench" ext-sort "${2:-50000000}" "$mib"
    cmp "$work"/{tallymill,ext-sort}.out ;;
  *) sed -n '2,12s/^# \?//p' "$0" >&2; exit 2 ;;
esac
