//! Web archives.

#![no_main]

use tallymill_fuzz::{read_alike, stretched};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_alike(".wet", &stretched(bytes), |input| input));
