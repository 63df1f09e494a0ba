//! The map phase.

use std::sync::Arc;

use super::Shuffle;
use super::threads::parallel;
use crate::base::error::Result;
use crate::contract::combiner::Combiner;
use crate::contract::emitter::Emitter;
use crate::contract::mapper::Mapper;
use crate::contract::value::Value;
use crate::input::Feed;

/// Maps all of `feed`, and leaves every table sorted or spilled.
pub fn map<V: Value, C: Combiner<V>>(
    shuffle: &Arc<Shuffle<V, C>>,
    feed: &Feed,
    mapper: &impl Mapper<V>,
) -> Result<()> {
    let context = &shuffle.context;
    let threads = if feed.is_tiny() { 1 } else { context.sizing().threads };
    shuffle.use_lanes(threads);
    let mappers: Vec<_> = (0..threads).map(|lane| (lane, mapper.clone())).collect();
    parallel(context, mappers, |(lane, mut mapper)| {
        let (mut reader, mut out) = (feed.reader(), Emitter::new(shuffle.clone(), lane));
        mapper.setup(context)?;
        while let Some(chunk) = reader.next()? {
            mapper.map(&chunk, &mut out)?;
        }
        mapper.cleanup(&mut out)?;
        out.flush()?;
        drop((reader, mapper));
        shuffle.seal(lane)
    })?;
    feed.finish()
}
