//! CSV and TSV.

#![no_main]

use tallymill_fuzz::{read_alike, stretched};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_alike(if bytes.len().is_multiple_of(2) { ".csv" } else { ".tsv" }, &stretched(bytes), |input| input);
});
