//! What the fuzz targets share.

use std::io::Write;

use tallymill::probe::{self, Reading};
use tallymill::{ErrorKind, Input, Result};

/// Caps under which chunks have 16 and 64 KiB.
const CAPS: [usize; 2] = [1536 << 10, 6 << 20];

/// Reads `bytes` as a file whose name ends with `suffix`, under a cap that leaves room for most decoders.
pub fn read(suffix: &str, bytes: &[u8]) -> Result<Reading> {
    probe::read(&Input::new([save(suffix, bytes).path()]), 64 << 20)
}

/// Checks that where the chunks end changes neither the records nor what is skipped.
pub fn read_alike(suffix: &str, bytes: &[u8], options: impl Fn(Input) -> Input) {
    let file = save(suffix, bytes);
    let input = options(Input::new([file.path()]).skip_bad(true));
    let [small, large] = CAPS.map(|cap| probe::read(&input, cap).map_err(|error| error.kind()));
    if small != Err(ErrorKind::Memory) {
        assert!(small == large, "the result depends on memory");
    }
}

/// Repeats `bytes` past the ends of the first small chunks.
pub fn stretched(bytes: &[u8]) -> Vec<u8> {
    bytes.repeat(if bytes.len() < 40 { 1 } else { 45_000usize.div_ceil(bytes.len()) })
}

fn save(suffix: &str, bytes: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::Builder::new().prefix("input").suffix(suffix).tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}
