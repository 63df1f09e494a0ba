//! Shards, samples and resumption.

use super::files::{archive, encode, records};
use super::*;
use crate::input::probe::append_records;

/// Reads one chunk a try, each from the position of the last and under another cap, until the input ends.
fn read_in_tries(input: &Input, framing: Framing) -> (Vec<String>, u64, usize) {
    let (mut got, mut position, mut tries) = (Vec::new(), None::<Vec<u8>>, 0);
    loop {
        tries += 1;
        let (mut feed, context) = open(input, framing, [SMALL, 2 * SMALL, SMALL][tries % 3], 1).unwrap();
        position.iter().for_each(|position| feed.resume(position).unwrap());
        let mut reader = feed.reader();
        loop {
            let Some(chunk) = reader.next().unwrap() else {
                feed.finish().unwrap();
                let got = got.into_iter().map(|record| String::from_utf8(record).unwrap()).collect();
                return (got, context.meters().skipped_records.get(), tries);
            };
            append_records(&chunk, &mut got).unwrap();
            if reader.rest() {
                break;
            }
        }
        position = Some(feed.position());
    }
}

#[test]
fn every_form_resumes_after_every_chunk() {
    let (folder, documents) = (Folder::new(), documents(2, 300));
    for form in forms() {
        let input = folder.save(form, &documents);
        let (got, _, tries) = read_in_tries(&input, Framing::default());
        assert!(got == records(form, &documents) && tries > 2, "{form}");
        let (got, ..) = read_in_tries(&input, Framing { cut: Cut::Blank, ..Framing::default() });
        assert!(sorted_words(&got) == sorted_words(&documents), "{form}");
    }
}

#[test]
fn paragraphs_resume() {
    let paragraphs: Vec<_> = (0..9000).map(|number| format!("one {number}\ntwo")).collect();
    let folder = Folder::new();
    let input = folder.input("a.txt", paragraphs.join("\n \r\n\n")).record(Record::Paragraph);
    assert!(texts(&input) == paragraphs);
    assert!(read_in_tries(&input, Framing::default()).0 == paragraphs);
}

#[test]
fn a_loss_is_counted_once_however_often_the_job_resumes() {
    let (folder, documents) = (Folder::new(), documents(3, 400));
    let (sound, packed) = (encode("jsonl", &documents), encode("jsonl.gz", &documents));
    let cut = packed[..packed.len() * 3 / 4].to_vec();
    folder.write("a.jsonl", [&sound[..], b"{\"text\": oops}\n", &sound].concat());
    folder.write("b.jsonl.gz", &cut);
    let members = [("1.jsonl.gz", cut), ("2.jsonl.gz", vec![0x1f, 0x8b, 8, 0]), ("3.jsonl", sound)];
    folder.write("c.tar", archive("tar", &members.map(|(name, bytes)| (name.into(), bytes))));
    let input = Input::new([folder.path()]).skip_bad(true);
    let (got, skipped, _) = read_in_tries(&input, Framing::default());
    assert_eq!((skipped, read(&input, SMALL).unwrap().skipped), (4, 4));
    assert!(got == texts(&input));
}

#[test]
fn identity_follows_files_and_options_but_not_skip_bad() {
    let folder = Folder::new();
    let identity = |input: &Input| open(input, Framing::default(), SMALL, 1).unwrap().0.identity();
    let input = folder.input("a.jsonl", "one");
    let first = identity(&input).unwrap();
    assert_eq!(identity(&input.clone().skip_bad(true)).unwrap(), first);
    assert_ne!(identity(&input.clone().fields(["body"])).unwrap(), first);
    assert_ne!(identity(&folder.input("a.jsonl", "other")).unwrap(), first);
    assert!(identity(&Input::new(["-"])).unwrap_err().to_string().contains("standard input"));
}

#[test]
fn shards_are_balanced_and_hold_each_record_once() {
    let (folder, documents) = (Folder::new(), documents(4, 4000));
    for form in ["txt", "jsonl", "csv", "txt.gz"] {
        let input = folder.save(form, &documents);
        for count in [1, 2, 5, 100] {
            let shards: Vec<_> = (1..=count).map(|index| texts(&input.clone().shard(index, count))).collect();
            assert!(shards.concat() == records(form, &documents), "{form} in {count}");
            let sizes = shards.iter().map(|shard| shard.concat().len());
            if count == 5 && matches!(form, "txt" | "jsonl") {
                assert!(sizes.clone().max() < sizes.min().map(|least| least * 2), "{form}");
            }
        }
    }
}

#[test]
fn a_sample_is_even_and_says_what_part_it_read() {
    let folder = Folder::new();
    let lines: Vec<_> = (0..200_000).map(|number| format!("{number:09}")).collect();
    let input = folder.save("txt", &lines).sample(200_000);
    let sample = texts(&input);
    for fifth in (0..5).map(|at| at * 40_000..(at + 1) * 40_000) {
        let inside = sample.iter().filter(|line| fifth.contains(&line.parse().unwrap())).count();
        assert!((3000..5000).contains(&inside), "{inside} of {fifth:?}");
    }
    assert!(read(&input, 64 * MIB).unwrap() == read(&input, SMALL).unwrap());

    let documents = documents(5, 12_000);
    for form in ["txt", "jsonl", "jsonl.gz", "csv.zst"] {
        let (whole, input) =
            (encode(form, &documents).len(), folder.save(form, &documents).sample(2_000_000));
        let (feed, context) = open(&input, Framing::default(), SMALL, 1).unwrap();
        let (mut reader, mut bytes) = (feed.reader(), 0);
        while let Some(chunk) = reader.next().unwrap() {
            bytes += chunk.text.len();
        }
        let projected = bytes * whole / context.meters().input_bytes.get() as usize;
        let ratio = projected as f64 / documents.concat().len() as f64;
        assert!((1_200_000..2_800_000).contains(&bytes) && (0.7..1.2).contains(&ratio), "{form}: {ratio}");
    }
}
