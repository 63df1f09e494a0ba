//! The mappers and reducers that a job has when it is given none, or closures.

use crate::base::error::Result;
use crate::base::text::Text;
use crate::contract::chunk::Chunk;
use crate::contract::emitter::Emitter;
use crate::contract::mapper::Mapper;
use crate::contract::reducer::{Reducer, Rows, Values};
use crate::contract::value::Value;

/// As a mapper, makes each record a key. As a reducer, writes a key on a line of its own for each of its values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity;

impl Mapper<()> for Identity {
    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<()>) -> Result<()> {
        chunk.for_each_record(|record| out.emit(record.bytes(), ()))
    }
}

impl<V> Reducer<V> for Identity {
    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, mut values: Values<'_, V>, out: &mut Rows<'_>) -> Result<()> {
        values.try_for_each(|_| {
            key.append_to(out.bytes());
            out.bytes().push(b'\n');
            out.end_row()
        })
    }
}

#[derive(Clone)]
pub struct Closure<F>(pub F);

impl<V: Value, F> Mapper<V> for Closure<F>
where
    F: FnMut(Text<'_>, &mut Emitter<V>) -> Result<()> + Clone + Send + 'static,
{
    fn map(&mut self, chunk: &Chunk<'_>, out: &mut Emitter<V>) -> Result<()> {
        chunk.for_each_record(|record| self.0(record, out))
    }
}

impl<V, F> Reducer<V> for Closure<F>
where
    F: FnMut(Text<'_>, Values<'_, V>, &mut Rows<'_>) -> Result<()> + Clone + Send + 'static,
{
    #[inline(always)]
    fn reduce(&mut self, key: Text<'_>, values: Values<'_, V>, out: &mut Rows<'_>) -> Result<()> {
        self.0(key, values, out)
    }
}
