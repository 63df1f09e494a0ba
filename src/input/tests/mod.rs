//! The same documents, saved in every form, must come back the same however they are read.

mod damage;
mod files;
mod formats;
mod parts;

use std::sync::Mutex;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::probe::{open, read};
use super::{Input, Record};
use crate::base::size::MIB;
use crate::contract::chunk::{Cut, Framing};
use files::{Folder, documents, forms};

/// A cap under which chunks are small.
const SMALL: usize = 3 * MIB;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn texts(input: &Input) -> Vec<String> {
    read(input, SMALL).unwrap().records.into_iter().map(|record| String::from_utf8(record).unwrap()).collect()
}

fn sorted_words<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut words: Vec<_> = texts.into_iter().flat_map(|text| text.split_ascii_whitespace()).collect();
    words.sort_unstable();
    words
}

/// The chunks that some threads get, with those of a record that is kept together joined.
fn chunks(input: &Input, framing: Framing, threads: usize) -> Vec<String> {
    let (feed, context) = open(input, framing, SMALL, 1).unwrap();
    let all = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let (mut reader, mut text) = (feed.reader(), String::new());
                while let Some(chunk) = reader.next().unwrap() {
                    text += str::from_utf8(&chunk.text).unwrap();
                    if !(chunk.continues && framing.keep_records_together) {
                        all.lock().unwrap().push(std::mem::take(&mut text));
                    }
                }
                assert_eq!(text, "");
            });
        }
    });
    feed.finish().unwrap();
    assert_eq!(context.meters().input_bytes.get(), context.meters().input_total.get());
    drop(feed);
    assert_eq!(context.budget().used(), 0);
    all.into_inner().unwrap()
}

#[test]
fn every_form_gives_back_the_documents() {
    let (folder, documents) = (Folder::new(), documents(1, 400));
    for form in forms() {
        let input = folder.save(form, &documents);
        assert!(texts(&input) == files::records(form, &documents), "{form}");
    }
}

#[test]
fn a_record_that_is_kept_together_reaches_one_reader() {
    let folder = Folder::new();
    let mut files: Vec<_> = (0..6).map(|seed| documents(seed, 300).join("\n") + "\n").collect();
    for (number, text) in files.iter().enumerate() {
        folder.write(&format!("{number}.txt"), text);
    }
    let framing = Framing { cut: Cut::Blank, keep_records_together: true, shorten_to: None };
    let mut got = chunks(&Input::new([folder.path()]).record(Record::File), framing, 3);
    got.sort();
    files.sort();
    assert!(got == files);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn threads_share_out_every_word_once(
        seed: u64,
        count in 0..500usize,
        form in prop::sample::select(forms()),
        cut in prop::sample::select(&[Cut::Blank, Cut::KeyLine, Cut::Line, Cut::Record][..]),
        keep_records_together: bool,
        threads in 1..4usize,
    ) {
        let (folder, documents) = (Folder::new(), documents(seed, count));
        let framing = Framing { cut, keep_records_together, shorten_to: None };
        let got = chunks(&folder.save(form, &documents), framing, threads);
        prop_assert!(sorted_words(&got) == sorted_words(&documents));
    }
}
