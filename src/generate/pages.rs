//! Pages of lines, written by several threads in turn.

use std::sync::mpsc::channel;
use std::thread;

use super::lines::{Lines, Page};
use crate::Result;

const PAGE_LINES: u64 = 2048;
/// The pages that a thread may be ahead by.
const PAGES: usize = 3;

/// Gives `each` the text of `lines`, a page at a time, until it says to stop.
pub fn take_while(lines: &Lines, threads: usize, mut each: impl FnMut(&[u8]) -> Result<bool>) -> Result<()> {
    thread::scope(|scope| {
        let mut writers = Vec::new();
        for turn in 0..threads as u64 {
            let ((give_back, used), (hand_over, written)) = (channel(), channel());
            let mut lines = lines.clone();
            thread::Builder::new().spawn_scoped(scope, move || {
                lines.skip(turn * PAGE_LINES);
                let fresh = std::iter::repeat_with(|| Page::new(PAGE_LINES as usize)).take(PAGES);
                fresh.chain(used).try_for_each(|mut page| {
                    page.clear();
                    (0..PAGE_LINES).for_each(|_| lines.write_next(&mut page));
                    lines.skip((threads as u64 - 1) * PAGE_LINES);
                    hand_over.send(page)
                })
            })?;
            writers.push((give_back, written));
        }
        for (give_back, written) in writers.iter().cycle() {
            // A writer ends early only by a panic, which the scope passes on.
            let Ok(page) = written.recv() else { break };
            if !each(page.text())? || give_back.send(page).is_err() {
                break;
            }
        }
        Ok(())
    })
}

#[test]
fn the_text_is_the_same_on_any_number_of_threads() {
    for (kind, _) in super::NAMES {
        let lines = Lines::new(&super::Corpus { vocabulary: Some(70_001), ..super::Corpus::new(kind, 0) });
        let [one, three] = [1, 3].map(|threads| {
            let mut digests = Vec::new();
            let digest = |text: &[u8]| {
                digests.push(crc32fast::hash(text));
                Ok(digests.len() < 12)
            };
            take_while(&lines, threads, digest).unwrap();
            digests
        });
        assert_eq!(one, three, "{kind}");
    }
}
