//! What a checkpoint accepts and refuses.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Barrier};
use std::time::{Duration, SystemTime};

use tallymill::{Checkpoint, Error, ErrorKind, Input, Job, Output, Result, Running, Settings, Sum};

use crate::support::{Sandbox, naive_count};

const WORDS: &str = "to\nbe\nor\nnot\nto\nbe\n";

/// Counts the lines of `text`, keeping them all; `reduce` may then fail the job.
fn submit(sandbox: &Sandbox, reduce: impl Fn() -> Result<()> + Clone + Send + 'static) -> Result<Running> {
    use std::io::Write;
    Job::new(Input::new([sandbox.path("text")]), Settings { threads: Some(1), ..Settings::default() })
        .map(|line, out| out.emit(&*line, 1u64))
        .combiner(Sum)
        .reduce(move |key, counts, out| {
            reduce()?;
            out.write_all(&key)?;
            Ok(writeln!(out, "\t{}", counts.sum::<u64>())?)
        })
        .output(Output::file(sandbox.path("counts")))
        .checkpoint(Some(Checkpoint::new(sandbox.path("kept")).every(Duration::ZERO)))
        .submit()
}

#[test]
fn every_flipped_or_missing_byte_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("text", WORDS);
    submit(&sandbox, || Err(Error::task("stop"))).unwrap().wait().unwrap_err();
    let names = sandbox.list("kept");
    assert_eq!(names, ["tallymill-manifest", "tallymill-runs-0"]);
    for name in names.iter().map(|name| format!("kept/{name}")) {
        let sound = sandbox.read(&name);
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 1 << (at % 8);
            for damaged in [&flipped, &sound[..at]] {
                sandbox.write(&name, damaged);
                let error = submit(&sandbox, || Ok(())).and_then(|mut job| job.wait()).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Data, "{name} at {at}: {error}");
                assert!(error.to_string().contains("afresh") && !sandbox.path("counts").exists(), "{error}");
            }
        }
        sandbox.write(&name, sound);
    }
    assert_eq!(submit(&sandbox, || Ok(())).unwrap().wait().unwrap().resumed_bytes, WORDS.len() as u64);
    assert_eq!(sandbox.read("counts"), naive_count(WORDS.as_bytes()));
}

#[test]
fn a_folder_serves_one_job_and_keeps_the_files_of_others() {
    let (sandbox, gate) = (Sandbox::new(), Arc::new(Barrier::new(2)));
    sandbox.write("text", "one\n");
    let foreign = ["notes", "tallymill-runs-007", "tallymill-runs-x"];
    foreign.iter().for_each(|name| drop(sandbox.write(&format!("kept/{name}"), "mine")));
    let inside = gate.clone();
    let mut first = submit(&sandbox, move || Ok(_ = inside.wait())).unwrap();
    let second = submit(&sandbox, || Ok(())).err();
    gate.wait();
    first.wait().unwrap();
    assert!(second.unwrap().to_string().contains("in use"));
    assert_eq!(sandbox.list("kept"), foreign);
}

/// Writes `a.jsonl`: enough records to end several epochs at 16 MiB, and then a malformed one. Returns the counts.
fn write_records(sandbox: &Sandbox, distinct: usize) -> Vec<u8> {
    let words: Vec<_> = (0..40_000).map(|word| format!("{:0>900}", word % distinct)).collect();
    let records: String = words.iter().map(|word| format!("{{\"text\":\"{word}\"}}\n")).collect();
    sandbox.write("a.jsonl", records + "{\"text\":\n");
    naive_count(words.join(" ").as_bytes())
}

#[test]
fn changes_are_refused_but_for_settings_and_skipping() {
    let sandbox = Sandbox::new();
    let expected = write_records(&sandbox, 40_000);
    sandbox.run("count a.jsonl --memory 16M --threads 1 --checkpoint kept").fails(1, &["a.jsonl"]);
    sandbox.run("count a.jsonl --checkpoint kept --fold-case").fails(1, &["kept", "--fold-case"]);
    sandbox.run("count a.jsonl --checkpoint kept --field body").fails(1, &["kept", "body"]);
    sandbox.pipe("count --checkpoint kept", "a").fails(2, &["--checkpoint"]);

    let file = fs::File::options().write(true).open(sandbox.path("a.jsonl")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    sandbox.run("count a.jsonl --checkpoint kept").fails(1, &["kept"]);
    file.set_modified(modified).unwrap();

    let resumed =
        sandbox.run("count a.jsonl --checkpoint kept --skip-bad --memory 40M --threads 3 --stats s");
    assert!(resumed.bytes() == expected);
    assert!(sandbox.json("s")["resumed_bytes"].as_u64().unwrap() > 0);
    assert!(sandbox.list("kept").is_empty());
}

#[test]
fn a_checkpoint_of_format_1_resumes() {
    let (sandbox, fixture) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"));
    for name in ["tallymill-manifest", "tallymill-runs-0"] {
        sandbox.write(&format!("kept/{name}"), fs::read(fixture.join("checkpoint-1").join(name)).unwrap());
    }
    // What `fixtures/README.md` says that it was made from.
    let (expected, input) = (write_records(&sandbox, 20_000), sandbox.path("a.jsonl"));
    let stamp = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    fs::File::options().write(true).open(input).unwrap().set_modified(stamp).unwrap();

    let counts = sandbox.run("count a.jsonl --checkpoint kept --skip-bad --stats s").bytes();
    assert!(counts == expected);
    assert!(sandbox.json("s")["resumed_bytes"].as_u64().unwrap() > 0);
}
