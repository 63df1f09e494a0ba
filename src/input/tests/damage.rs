//! Damage is an error, never fewer records.

use super::files::{compress, encode};
use super::*;
use crate::base::error::ErrorKind;

const CHECKED: [&str; 5] = ["gz", "zst", "xz", "bz2", "lz4"];

#[test]
fn a_stream_cut_anywhere_is_an_error() {
    let (folder, text) = (Folder::new(), encode("txt", &documents(6, 3)));
    for suffix in CHECKED.into_iter().chain(["deflate", "snappy"]) {
        let packed = compress(suffix, &text);
        for length in usize::from(!matches!(suffix, "gz" | "zst" | "xz" | "bz2"))..packed.len() {
            let outcome = read(&folder.input(&format!("a.{suffix}"), &packed[..length]), 64 * MIB);
            assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::Data), "{suffix} at {length}");
        }
    }
}

#[test]
fn a_flipped_bit_is_an_error_or_harmless() {
    let (folder, text) = (Folder::new(), encode("txt", &documents(6, 3)));
    let sound = read(&folder.input("a.txt", &text), SMALL).unwrap();
    for suffix in CHECKED {
        let packed = compress(suffix, &text);
        for at in 0..packed.len() {
            let mut bytes = packed.clone();
            bytes[at] ^= 1 << (at % 8);
            let outcome = read(&folder.input(&format!("a.{suffix}"), bytes), 64 * MIB);
            assert!(outcome.ok().is_none_or(|reading| reading == sound), "{suffix} at {at}");
        }
    }
}

#[test]
fn an_archive_or_array_that_is_cut_is_an_error() {
    let (folder, documents) = (Folder::new(), documents(7, 6));
    for form in ["txt.tar", "txt.zip", "array.json"] {
        let bytes = encode(form, &documents);
        // All of a tar archive's members lie before its last two blocks.
        let end = bytes.len() - if form == "txt.tar" { 1023 } else { 0 };
        for length in (1..end).filter(|length| length % 512 == 0 || length % 7 == 0) {
            let outcome = read(&folder.input(&format!("a.{form}"), &bytes[..length]), SMALL);
            assert!(outcome.is_err(), "{form} at {length}");
        }
    }
}

#[test]
fn what_is_salvaged_does_not_depend_on_memory() {
    let (folder, documents) = (Folder::new(), documents(8, 2000));
    for suffix in CHECKED {
        let mut bytes = encode(&format!("jsonl.{suffix}"), &documents);
        bytes.truncate(bytes.len() * 2 / 3);
        let input = folder.input(&format!("a.jsonl.{suffix}"), bytes).skip_bad(true);
        let reading = read(&input, 12 * MIB).unwrap();
        assert!(reading.skipped == 1 && reading.records.len() > 400, "{suffix}");
        assert!(reading.records.iter().zip(&documents).all(|(got, wanted)| got == wanted.as_bytes()));
        assert!(read(&input, 256 * MIB).unwrap() == reading, "{suffix}");
    }
}

#[cfg(feature = "parquet")]
#[test]
fn damaged_parquet_never_panics() {
    let (folder, bytes) = (Folder::new(), std::fs::read(files::parquet("delta")).unwrap());
    let mut errors = 0;
    for at in (0..bytes.len()).step_by(3) {
        let mut bytes = bytes.clone();
        bytes[at] ^= 1 << (at % 8);
        errors +=
            usize::from(read(&folder.input("a.parquet", &bytes).fields(["text", "tags"]), SMALL).is_err());
        assert!(at == 0 || read(&folder.input("a.parquet", &bytes[..at]), SMALL).is_err());
    }
    assert!(errors > 50);
}

#[cfg(feature = "parquet")]
#[test]
fn a_huge_count_in_a_delta_page_is_refused_before_it_is_allocated() {
    let (folder, bytes) = (Folder::new(), std::fs::read(files::parquet("delta")).unwrap());
    // A list of lengths opens with its block of 128 values in four parts, and then its count.
    let counts = memchr::memmem::find_iter(&bytes, &[0x80, 1, 4]).map(|list| list + 3);
    let refused = counts.filter(|&count| {
        let mut bytes = bytes.clone();
        bytes[count..][..8].copy_from_slice(&[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1]);
        let outcome = read(&folder.input("a.parquet", &bytes), SMALL);
        outcome.is_err_and(|error| error.to_string().contains("do not fit"))
    });
    assert!(refused.count() >= 2, "of prefixes and of suffixes");
}
