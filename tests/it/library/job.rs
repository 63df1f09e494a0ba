//! Jobs that succeed.

use std::cmp::Reverse;
use std::io::Write;

use tallymill::{
    Chunk, Context, Counter, Emitter, Input, Job, Mapper, Output, Phase, Reducer, Result, Rows, Settings,
    Sum, Text, Values, key,
};

use super::{cramped, distinct_lines};
use crate::support::{Sandbox, naive_count};

#[test]
fn with_no_mapper_or_reducer_it_sorts_records() {
    let sandbox = Sandbox::new();
    let input = Input::new([sandbox.write("in", "b\r\na\n\nb")]);
    let running = Job::new(input, Settings::default()).output(Output::file(sandbox.path("out"))).submit();
    let mut log = Vec::new();
    let stats = running.unwrap().wait_for_completion(Some(&mut log)).unwrap();
    assert_eq!(sandbox.read("out"), b"\na\nb\nb\n");
    assert_eq!((stats.phase, stats.tokens, stats.distinct, stats.runs), (Phase::Done, 4, 3, 0));
    assert!(!log.is_empty());
}

#[test]
fn closures_count_words_through_spills() {
    let (sandbox, text) = (Sandbox::new(), distinct_lines(50_000).replace('a', " a ").repeat(2));
    let job = Job::new(Input::new([sandbox.write("in", &text)]), cramped(&sandbox))
        .map(|line, out| {
            line.split(|&byte| byte == b' ')
                .filter(|word| !word.is_empty())
                .try_for_each(|word| out.emit(word, 1))
        })
        .combiner(Sum)
        .reduce(|word, counts: Values<'_, u64>, out| {
            out.write_all(&word)?;
            Ok(writeln!(out, "\t{}", counts.sum::<u64>())?)
        })
        .output(Output::file(sandbox.path("out")));
    assert!(job.submit().unwrap().wait().unwrap().runs > 0);
    assert!(sandbox.read("out") == naive_count(text.as_bytes()));
}

#[test]
fn typed_keys_come_back_in_their_own_order() {
    let sandbox = Sandbox::new();
    let job =
        Job::new(Input::new([sandbox.write("in", "b 9\na -3\nab 0\nb 10\na 200\n")]), Settings::default())
            .map(|line, out| {
                let (name, number) = str::from_utf8(&line).unwrap().split_once(' ').unwrap();
                out.emit(key::encode(&(name, Reverse(number.parse::<i32>().unwrap()))), ())
            })
            .reduce(|encoded, _, out| {
                let (name, Reverse(number)): (String, Reverse<i32>) = key::decode(&encoded)?;
                Ok(write!(out, "{name}={number} ")?)
            })
            .output(Output::file(sandbox.path("out")));
    job.submit().unwrap().wait().unwrap();
    assert_eq!(sandbox.read("out"), b"a=200 a=-3 ab=0 b=10 b=9 ");
}

#[test]
fn the_values_of_one_key_may_outgrow_memory() {
    let sandbox = Sandbox::new();
    let job = Job::new(Input::new([sandbox.write("in", distinct_lines(20_000))]), cramped(&sandbox))
        .map(|line, out| {
            let value = format!("{:>300}\n", line.escape_ascii().to_string());
            ["all", "first", "last"].iter().try_for_each(|key| out.emit(key, value.clone()))
        })
        .reduce(|key, mut values, out| match &*key {
            b"all" => Ok(values.try_for_each(|value: String| out.write_all(value.as_bytes()))?),
            // The values that are left unread must not reach the next key.
            b"first" => Ok(writeln!(out, "~first {}", values.take(1).count())?),
            _ => Ok(writeln!(out, "~last {}", values.count())?),
        })
        .output(Output::file(sandbox.path("out")));
    assert!(job.submit().unwrap().wait().unwrap().runs > 2);

    let (out, input) = (String::from_utf8(sandbox.read("out")).unwrap(), distinct_lines(20_000));
    let values = out.strip_suffix("~first 1\n~last 20000\n").unwrap();
    let [found, expected] = [values, &input].map(|text| {
        let mut lines: Vec<_> = text.split_whitespace().collect();
        lines.sort_unstable();
        lines
    });
    assert!(found == expected);
}

/// Counts its own steps, and holds a tally back until `cleanup`.
#[derive(Clone, Default)]
struct Steps {
    cleanups: Counter,
    seen: u64,
}

impl Steps {
    fn set_up(&mut self, context: &Context, side: &str) -> Result<()> {
        context.counter(&format!("{side} setups")).add(1);
        self.cleanups = context.counter(&format!("{side} cleanups"));
        Ok(())
    }
}

impl Mapper<u64> for Steps {
    fn setup(&mut self, context: &Context) -> Result<()> {
        self.set_up(context, "map")
    }

    fn map(&mut self, chunk: &Chunk<'_>, _: &mut Emitter<u64>) -> Result<()> {
        chunk.for_each_record(|_| {
            self.seen += 1;
            Ok(())
        })
    }

    fn cleanup(&mut self, out: &mut Emitter<u64>) -> Result<()> {
        self.cleanups.add(1);
        out.emit("records", self.seen)
    }
}

impl Reducer<u64> for Steps {
    fn setup(&mut self, context: &Context) -> Result<()> {
        self.set_up(context, "reduce")
    }

    fn reduce(&mut self, _: Text<'_>, values: Values<'_, u64>, out: &mut Rows<'_>) -> Result<()> {
        Ok(write!(out, "{}", values.sum::<u64>())?)
    }

    fn cleanup(&mut self, out: &mut Rows<'_>) -> Result<()> {
        self.cleanups.add(1);
        Ok(write!(out, ".")?)
    }
}

#[test]
fn every_clone_is_set_up_and_cleaned_up_and_counters_reach_the_caller() {
    let sandbox = Sandbox::new();
    let job = Job::new(Input::new([sandbox.write("in", distinct_lines(20_000))]), cramped(&sandbox));
    let job =
        job.mapper(Steps::default()).reducer(Steps::default()).output(Output::file(sandbox.path("out")));
    let counters = job.submit().unwrap().wait().unwrap().counters;
    for side in ["map", "reduce"] {
        assert_eq!(counters[&format!("{side} setups")], counters[&format!("{side} cleanups")]);
    }
    assert_eq!(
        sandbox.read("out"),
        format!("20000{}", ".".repeat(counters["reduce setups"] as usize)).as_bytes()
    );
}
