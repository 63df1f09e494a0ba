//! Lines, paragraphs and encodings.

#![no_main]

use tallymill::Record;
use tallymill_fuzz::{read_alike, stretched};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for record in [Record::Line, Record::Paragraph] {
        read_alike(".txt", &stretched(bytes), |input| input.record(record));
    }
});
