//! Pushes strings through one library and reads them back in order: `sorter-bench tallymill|ext-sort COUNT MIB`.
//!
//! Both libraries get the same strings, memory, threads and scratch folder, and must print the same digest.

use std::convert::Infallible;
use std::error::Error;
use std::ops::Range;

use ext_sort::{ExternalSorter, ExternalSorterBuilder, LimitedBufferBuilder};
use tallymill::{Settings, Sorter, Uncombined};

const LONGEST: usize = 24;
/// A `String` of up to `LONGEST` bytes, with the allocator's smallest block.
const BYTES_PER_STRING: usize = size_of::<String>() + 32;

/// String number `index`: 8 to 24 random lower-case letters.
fn string(index: u64, buffer: &mut [u8; LONGEST]) -> &[u8] {
    let mix = |seed: u64| {
        let product = u128::from(seed ^ 0xA076_1D64_78BD_642F) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    let mut state = mix(index);
    for letters in buffer.as_chunks_mut::<8>().0 {
        state = mix(state);
        *letters = state.to_le_bytes().map(|byte| b'a' + (u16::from(byte) * 26 >> 8) as u8);
    }
    &buffer[..8 + (mix(state) % 17) as usize]
}

/// Depends on the order of the strings.
fn digest(so_far: u64, string: &[u8]) -> u64 {
    let head = u64::from_le_bytes(*string.first_chunk().expect("eight bytes or more"));
    so_far.wrapping_mul(31).wrapping_add(head ^ string.len() as u64)
}

fn tallymill(count: u64, memory: usize, threads: u64) -> tallymill::Result<u64> {
    let temp_dirs = vec![std::env::temp_dir()];
    let sorter = Sorter::new(Settings { memory: Some(memory), temp_dirs, ..Settings::default() }, Uncombined)?;
    let push = |mut share: Range<u64>| {
        let (mut writer, mut buffer) = (sorter.writer(), [0; LONGEST]);
        move || {
            share.try_for_each(|index| writer.emit(string(index, &mut buffer), ()))?;
            writer.finish()
        }
    };
    let share = |thread| count * thread / threads..count * (thread + 1) / threads;
    let pushers: Vec<_> = (0..threads).map(|thread| std::thread::spawn(push(share(thread)))).collect();
    pushers.into_iter().try_for_each(|pusher| pusher.join().expect("no panic"))?;

    let (mut sorted, mut total) = (sorter.finish()?, 0);
    while let Some((key, ())) = sorted.next()? {
        total = digest(total, &key);
    }
    Ok(total)
}

fn ext_sort(count: u64, memory: usize, threads: u64) -> Result<u64, Box<dyn Error>> {
    let sorter: ExternalSorter<String, Infallible> = ExternalSorterBuilder::new()
        .with_threads_number(threads as usize)
        .with_buffer(LimitedBufferBuilder::new(memory / BYTES_PER_STRING, true))
        .with_rw_buf_size(256 << 10)
        .build()?;
    let owned = |index| Ok(String::from_utf8(string(index, &mut [0; LONGEST]).into()).expect("letters"));
    Ok(sorter.sort((0..count).map(owned))?.try_fold(0, |total, key| key.map(|key| digest(total, key.as_bytes())))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [library, count, mib] = &arguments[..] else { return Err("give LIBRARY COUNT MIB".into()) };
    let (count, memory) = (count.parse()?, mib.parse::<usize>()? << 20);
    let threads = std::thread::available_parallelism()?.get() as u64;
    let total = match library.as_str() {
        "tallymill" => tallymill(count, memory, threads)?,
        "ext-sort" => ext_sort(count, memory, threads)?,
        _ => return Err("the libraries are tallymill and ext-sort".into()),
    };
    println!("{total:016x}");
    Ok(())
}
