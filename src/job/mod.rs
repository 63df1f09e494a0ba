//! Defining, submitting and watching a job.

mod adapters;
mod running;
mod sorter;
mod stats;

use std::marker::PhantomData;

use adapters::Closure;
pub use adapters::Identity;
pub use running::Running;
pub use sorter::{Sorted, Sorter, Writer};
pub use stats::{Phase, Stats};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::base::text::Text;
use crate::contract::combiner::{Combiner, Uncombined};
use crate::contract::emitter::Emitter;
use crate::contract::mapper::Mapper;
use crate::contract::reducer::{Reducer, Rows, Values};
use crate::contract::sink::Sink;
use crate::contract::value::Value;
use crate::engine::{self, Checkpoint, Keeper, Shuffle};
use crate::input::Input;
use crate::output::Output;

/// A MapReduce job: an input, a mapper, perhaps a combiner, a reducer and an output.
///
/// ```
/// use tallymill::{Input, Job, Output, Settings, Sum};
///
/// # let folder = tempfile::tempdir()?;
/// # let (text, lengths) = (folder.path().join("text"), folder.path().join("lengths"));
/// std::fs::write(&text, "one\nthree\ntwo\n")?;
/// Job::new(Input::new([&text]), Settings::default())
///     .map(|line, out| out.emit([line.len() as u8], 1u64))
///     .combiner(Sum)
///     .reduce(|length, counts, out| {
///         use std::io::Write;
///         Ok(writeln!(out, "{} of length {}", counts.sum::<u64>(), length[0])?)
///     })
///     .output(Output::file(&lengths))
///     .submit()?
///     .wait()?;
/// assert_eq!(std::fs::read_to_string(&lengths)?, "2 of length 3\n1 of length 5\n");
/// # Ok::<(), tallymill::Error>(())
/// ```
///
/// Submitting takes the job, so it cannot be submitted twice or changed afterwards:
///
/// ```compile_fail,E0382
/// let job = tallymill::Job::new(tallymill::Input::new(["text"]), Default::default());
/// let running = job.submit();
/// let again = job.submit();
/// ```
#[must_use = "a job does nothing until it is submitted"]
pub struct Job<V = (), M = Identity, C = Uncombined, R = Identity> {
    setup: Setup,
    mapper: M,
    combiner: C,
    reducer: R,
    values: PhantomData<V>,
}

struct Setup {
    input: Input,
    settings: Settings,
    sink: Box<dyn Sink>,
    checkpoint: Option<Checkpoint>,
}

impl Job {
    /// A job that sorts the records of `input` to standard output, until it is told otherwise.
    pub fn new(input: Input, settings: Settings) -> Self {
        let setup = Setup { input, settings, sink: Box::new(Output::stdout()), checkpoint: None };
        Self { setup, mapper: Identity, combiner: Uncombined, reducer: Identity, values: PhantomData }
    }
}

impl<V: Value, M, C, R> Job<V, M, C, R> {
    /// Sets the mapper, and with it the type of the values.
    pub fn mapper<W: Value, N: Mapper<W>>(self, mapper: N) -> Job<W, N, C, R> {
        Job { setup: self.setup, mapper, combiner: self.combiner, reducer: self.reducer, values: PhantomData }
    }

    /// Sets a mapper that calls `map` with each record.
    pub fn map<W: Value, F>(self, map: F) -> Job<W, impl Mapper<W>, C, R>
    where
        F: FnMut(Text<'_>, &mut Emitter<W>) -> Result<()> + Clone + Send + 'static,
    {
        self.mapper(Closure(map))
    }

    /// Sets the combiner: [`crate::Sum`], a closure such as `|total: &mut V, other: V| ...`, or your own.
    pub fn combiner<D: Combiner<V>>(self, combiner: D) -> Job<V, M, D, R> {
        Job { setup: self.setup, mapper: self.mapper, combiner, reducer: self.reducer, values: PhantomData }
    }

    /// Sets the reducer.
    pub fn reducer<S: Reducer<V>>(self, reducer: S) -> Job<V, M, C, S> {
        Job { setup: self.setup, mapper: self.mapper, combiner: self.combiner, reducer, values: PhantomData }
    }

    /// Sets a reducer that calls `reduce` with each key and its values.
    pub fn reduce<F>(self, reduce: F) -> Job<V, M, C, impl Reducer<V>>
    where
        F: FnMut(Text<'_>, Values<'_, V>, &mut Rows<'_>) -> Result<()> + Clone + Send + 'static,
    {
        self.reducer(Closure(reduce))
    }

    /// Sets where the rows go: an [`Output`], or a sink of your own.
    pub fn output(mut self, sink: impl Sink) -> Self {
        self.setup.sink = Box::new(sink);
        self
    }

    /// Keeps finished work, and carries on from any that an earlier try kept.
    pub fn checkpoint(mut self, checkpoint: Option<Checkpoint>) -> Self {
        self.setup.checkpoint = checkpoint;
        self
    }
}

impl<V: Value, M: Mapper<V>, C: Combiner<V>, R: Reducer<V>> Job<V, M, C, R> {
    /// Starts the job in the background.
    ///
    /// # Errors
    /// If the settings make no sense, an input is missing, the output cannot be written or a checkpoint does not fit.
    pub fn submit(self) -> Result<Running> {
        let Self {
            setup: Setup { input, settings, mut sink, checkpoint }, mapper, combiner, reducer, ..
        } = self;
        let context = Context::new(settings)?;
        let mut not_input = sink.paths();
        not_input.extend(checkpoint.as_ref().map(|checkpoint| checkpoint.folder().to_owned()));
        let mut feed = input.plan(&context, mapper.framing(), &not_input)?;
        let keeper =
            checkpoint.map(|checkpoint| Keeper::open(&checkpoint, &context, &mut feed)).transpose()?;
        sink.open(&context)?;
        let shuffle = Shuffle::new(&context, combiner, keeper.as_ref(), true)?;
        Running::start(context, move |clock| {
            let kept = engine::map(&shuffle, &feed, &mapper, keeper.as_ref())?;
            drop((feed, mapper));
            clock.enter(Phase::Merge);
            shuffle.reduce(&reducer, &mut sink, keeper.as_ref().filter(|_| kept))?;
            clock.enter(Phase::Finish);
            sink.finish()?;
            keeper.into_iter().for_each(Keeper::remove);
            Ok(())
        })
    }
}
