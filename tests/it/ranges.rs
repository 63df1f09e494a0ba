//! What other programs build on: `ranges`, and strings as input.

use crate::support::Sandbox;

/// The frames of each part.
fn distribute(mut blocks: &[u8], parts: &mut [Vec<u8>]) {
    while let Some(header) = blocks.split_off(..8) {
        let [part, length] = [0, 1].map(|at| u32::from_le_bytes(header.as_chunks().0[at]) as usize);
        parts[part].extend(blocks.split_off(..length).unwrap());
    }
}

#[test]
fn parts_are_even_and_join_to_the_whole() {
    let sandbox = Sandbox::new();
    for (name, from) in [("in/a", 0), ("in/b", 3000)] {
        let line = |n: u64| format!("{:x}\t\"{}\n", (n * n % 40_009).wrapping_mul(0x9e37_79b9), n % 3);
        sandbox
            .write(name, (from..from + 30_000).map(line).collect::<String>() + "\n\u{feff}\ntoken\tcount\n");
    }
    for (counting, order, format) in [
        ("", "key", "tsv"),
        ("--doc-freq", "count", "tsv"),
        ("", "count", "jsonl"),
        ("--doc-freq", "key", "jsonl"),
    ] {
        let report = format!("-q --order {order} --format {format}");
        let count =
            |more: &str| sandbox.run(&format!("count in --tokens lines {counting} {report} {more}")).bytes();
        let whole = count("");
        let sample = sandbox.pipe(&format!("ranges sample --rows 100 --order {order}"), &whole).bytes();
        sandbox.write("bounds", sandbox.pipe("ranges choose 4", sample).bytes());
        // Only final counts can be divided by count.
        let tables = if order == "key" {
            vec![count("--shard 2/2"), count("--shard 1/2")]
        } else {
            vec![whole.clone()]
        };
        let mut parts = vec![Vec::new(); 4];
        for table in tables {
            let blocks = sandbox.pipe(&format!("ranges cut --bounds bounds --order {order}"), table).bytes();
            distribute(&blocks, &mut parts);
        }
        let mut joined = Vec::new();
        for part in parts {
            let header = if joined.is_empty() { "" } else { "--no-header" };
            let merged = sandbox.pipe(&format!("merge {report} {header}"), part).bytes();
            assert!(merged.len() > whole.len() / 5);
            joined.extend(merged);
        }
        assert!(joined == whole, "{counting} {report}");
    }
}

#[test]
fn a_table_that_is_cut_off_or_out_of_order_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("bounds", "m\n");
    sandbox.pipe("ranges cut --bounds bounds", "x\t1\na\t1\n").fails(1, &["line 2", "order"]);
    sandbox.pipe("ranges cut", "a\t1\nb\t1").fails(1, &["line 2", "whole row"]);
    sandbox.pipe("ranges choose 2", "a\n").fails(1, &["line 1", "not a sample"]);
    sandbox.write("bounds", "m\na\n");
    sandbox.run("ranges cut --bounds bounds").fails(1, &["not bounds"]);
}

fn batch(offsets: &[u64], bytes: &str) -> Vec<u8> {
    let count = (offsets.len() as u32 - 1).to_le_bytes();
    let offsets: Vec<_> = offsets.iter().flat_map(|offset| offset.to_le_bytes()).collect();
    [b"STRS", &count[..], &offsets, bytes.as_bytes(), b","].concat()
}

#[test]
fn strings_are_records_and_must_reach_their_end() {
    let sandbox = Sandbox::new();
    let run = |input: &[u8]| sandbox.pipe("count -q --input-format strings --doc-freq", input);
    let input =
        [batch(&[7, 10, 10, 11], "a\naa"), batch(&[0], ""), batch(&[0, 1], "."), b".".into()].concat();
    assert_eq!(run(&input).text(), "token\tcount\tdocs\n.\t1\t1\na\t3\t2\n");
    for length in 0..input.len() {
        run(&input[..length]).fails(1, &["cut off"]);
    }
    run(b"plain text.").fails(1, &["not a batch"]);
    run(&[batch(&[0, 5, 2], "ab"), b".".into()].concat()).fails(1, &["not a batch"]);
}
