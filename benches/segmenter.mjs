// Compares `tallymill count --tokens words` with Node's Intl.Segmenter, which is ICU4C.
//
//     node benches/segmenter.mjs target/release/tallymill FILE...
//
// For each file it prints the share of Node's words that have no equal in the count, and the words whose counts
// differ most. A word is the same to both sides: a segment of the composed text that holds a letter or digit.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const SHOWN = 12;
const [program, ...paths] = process.argv.slice(2);
const segmenter = new Intl.Segmenter("en", { granularity: "word" });

for (const path of paths) {
  const surplus = new Map();
  const add = (word, count) => surplus.set(word, (surplus.get(word) ?? 0) + count);
  let total = 0;
  for (const line of readFileSync(path, "utf8").normalize("NFC").split("\n")) {
    for (const { segment } of segmenter.segment(line)) {
      if (/[\p{L}\p{Nd}\p{Nl}]/u.test(segment)) {
        add(segment, 1);
        total += 1;
      }
    }
  }
  const rows = execFileSync(program, ["count", "-q", "--tokens", "words", path], { maxBuffer: Infinity });
  for (const [, word, count] of rows.toString().matchAll(/([^\n]*)\t(\d+)\n/g)) add(word, -count);

  const side = (sign) =>
    [...surplus].map(([word, count]) => [word, sign * count]).filter(([, count]) => count > 0);
  const missed = side(1).reduce((sum, [, count]) => sum + count, 0);
  console.log(`${path}: ${missed} of ${total} words differ (${((100 * missed) / total).toFixed(3)}%)`);
  for (const [name, sign] of [["Node", 1], ["tallymill", -1]]) {
    const most = side(sign).sort((left, right) => right[1] - left[1]).slice(0, SHOWN);
    if (most.length > 0) console.log(`  more in ${name}: ${most.map((pair) => pair.join(" ")).join(", ")}`);
  }
}
