//! The map phase.

use std::sync::Arc;

use super::Shuffle;
use super::checkpoint::{Epochs, Keeper};
use super::threads::parallel;
use crate::base::error::Result;
use crate::contract::combiner::Combiner;
use crate::contract::emitter::Emitter;
use crate::contract::mapper::Mapper;
use crate::contract::value::Value;
use crate::input::Feed;

/// Maps all of `feed`, and leaves every table sorted or spilled. Says whether `keeper` now has it all.
pub fn map<V: Value, C: Combiner<V>>(
    shuffle: &Arc<Shuffle<V, C>>,
    feed: &Feed,
    mapper: &impl Mapper<V>,
    keeper: Option<&Keeper>,
) -> Result<bool> {
    let context = &shuffle.context;
    let threads = if feed.is_tiny() { 1 } else { context.sizing().threads };
    shuffle.use_lanes(threads);
    let epochs = keeper.map(|keeper| (Epochs::new(context, threads, keeper.interval), keeper));
    let mappers: Vec<_> = (0..threads).map(|lane| (lane, mapper.clone())).collect();
    parallel(context, mappers, |(lane, mut mapper)| {
        let (mut reader, mut out) = (feed.reader(), Emitter::new(shuffle.clone(), lane));
        mapper.setup(context)?;
        while let Some(chunk) = reader.next()? {
            mapper.map(&chunk, &mut out)?;
            if let Some((epochs, keeper)) = &epochs
                && epochs.is_due(shuffle.spills())
                && reader.rest()
            {
                out.flush()?;
                shuffle.flush(lane)?;
                epochs.meet(shuffle.spills(), || keeper.keep(shuffle.intact_runs()?, feed))?;
            }
        }
        epochs.iter().for_each(|(epochs, _)| epochs.leave());
        mapper.cleanup(&mut out)?;
        out.flush()?;
        drop((reader, mapper));
        if keeper.is_some() && shuffle.has_runs() {
            shuffle.flush(lane)?;
        }
        shuffle.seal(lane)
    })?;
    feed.finish()?;
    // A job that never spilled is shorter than an epoch, and has nothing worth keeping.
    let Some(keeper) = keeper.filter(|_| shuffle.has_runs()) else { return Ok(false) };
    shuffle.flush_all()?;
    keeper.keep(shuffle.intact_runs()?, feed)?;
    Ok(true)
}
