//! Random flags on awkward lines, against the oracle and GNU sort.

use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use tallymill::jobs::Sort;
use tallymill::{Output, Result, Running, Settings};

use super::oracle::{Flags, Place};
use crate::support::{Outcome, Sandbox};

fn letters(choices: &str) -> impl Strategy<Value = String> + use<> {
    subsequence(choices.chars().collect::<Vec<_>>(), 0..=choices.len() / 2).prop_map(String::from_iter)
}

fn place() -> impl Strategy<Value = Place> {
    (1..4usize, select(&[0, 0, 0, 1, 2, 5][..]), prop_oneof![Just(String::new()), letters("bfnr")])
}

fn flags() -> impl Strategy<Value = Flags> {
    let keys = vec((place(), proptest::option::of(place())), 0..3);
    (keys, letters("bfnrsuz"), select(&[None, None, Some(b','), Some(b' '), Some(0)][..]))
        .prop_map(|(keys, letters, separator)| Flags { keys, letters, separator })
}

fn file() -> impl Strategy<Value = Vec<u8>> {
    let bytes = select(&b"\n\n\n\n\0\0\0  \t,,--..00119+aAbZ_\r\x01\x0b\xff"[..]).prop_map(|byte| vec![byte]);
    let runs = (select(&b"09a"[..]), select(&[7, 13, 15, 33, 125, 126, 127, 300][..]));
    vec(prop_oneof![30 => bytes, 1 => runs.prop_map(|(byte, count)| vec![byte; count])], 0..120)
        .prop_map(|all| all.concat())
}

fn run(start: fn(Sort) -> Result<Running>, flags: &Flags, files: &[Vec<u8>]) -> Result<Vec<u8>> {
    let sandbox = Sandbox::new();
    let inputs =
        files.iter().enumerate().map(|(index, file)| sandbox.write(&index.to_string(), file)).collect();
    let (order, output) = (flags.order(), Output::file(sandbox.write("out", "")));
    let settings = Settings { memory: Some(8 << 20), ..Settings::default() };
    start(Sort { inputs, order, output, settings, checkpoint: None })?.wait()?;
    Ok(sandbox.read("out"))
}

fn shown(bytes: Vec<u8>) -> String {
    bytes.escape_ascii().to_string()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sorts(flags in flags(), files in vec(file(), 1..3)) {
        prop_assert_eq!(shown(run(Sort::submit, &flags, &files)?), shown(flags.sort(&files)));
    }

    #[test]
    fn merges_sorted_and_unsorted_files(flags in flags(), mut files in vec(file(), 1..4)) {
        files.push(flags.sort(&files[..1]));
        prop_assert_eq!(shown(run(Sort::merge, &flags, &files)?), shown(flags.merge(&files)));
    }

    #[test]
    #[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), ignore = "needs GNU sort")]
    fn the_command_writes_what_gnu_sort_writes(flags in flags(), files in vec(file(), 2), merge: bool) {
        let sandbox = Sandbox::new();
        let mut arguments = flags.arguments();
        arguments.extend(merge.then(|| "-m".into()));
        arguments.extend([("a", 0), ("b", 1)].map(|(name, index)| sandbox.write(name, &files[index]).display().to_string()));
        let gnu = Command::new("sort").env("LC_ALL", "C").args(&arguments).output()?;
        prop_assert!(gnu.status.success());
        let ours = Outcome::of(sandbox.command(["sort"]).args(&arguments), b"");
        prop_assert_eq!(shown(ours.bytes()), shown(gnu.stdout), "{:?}", arguments);
    }

    #[test]
    fn checks(flags in flags(), head in file(), tail in file()) {
        let mut file = flags.sort(&[head]);
        run(Sort::check, &flags, std::slice::from_ref(&file))?;
        file.extend(flags.sort(&[tail]));
        match (flags.disorder(&file), run(Sort::check, &flags, &[file])) {
            (Some(line), Err(error)) => prop_assert!(error.to_string().contains(&format!(":{line}: disorder")), "{error}"),
            (expected, found) => prop_assert!(expected.is_none() && found.is_ok(), "{expected:?} {found:?}"),
        }
    }
}

#[test]
fn every_kind_of_tie_survives_spills_on_several_threads() {
    let line = |at: u64| format!("{},{:x}\n", at * 7919 % 3001, at.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let lines: Vec<_> = (0..60_000).map(line).collect();
    let sandbox = Sandbox::new();
    let inputs =
        vec![sandbox.write("a", lines[..40_000].concat()), sandbox.write("b", lines[40_000..].concat())];
    let number = |line: &String| line.split(',').next().unwrap().parse::<u32>().unwrap();
    for letters in ["n", "ns", "nu"] {
        let mut expected = lines.clone();
        if letters == "n" {
            expected.sort();
        }
        expected.sort_by_cached_key(number);
        expected.dedup_by(|later, earlier| letters == "nu" && number(later) == number(earlier));

        let order = Flags { keys: Vec::new(), letters: letters.into(), separator: None }.order();
        let settings = Settings { memory: Some(2 << 20), threads: Some(2), ..Settings::default() };
        let output = Output::file(sandbox.path("out"));
        let sort = Sort { inputs: inputs.clone(), order, output, settings, checkpoint: None };
        assert!(sort.submit().unwrap().wait().unwrap().runs > 0);
        assert!(sandbox.read("out") == expected.concat().as_bytes(), "-{letters}");
    }
}
