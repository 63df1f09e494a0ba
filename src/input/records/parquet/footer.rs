//! A Parquet file's footer, and the columns in it that the options name.

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};

use parquet::basic::{ConvertedType, Repetition};
use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::schema::types::Type;

use super::column::is_readable;
use super::pages::{ParquetFile, Pool, worded};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::Reservation;
use crate::base::sys::lock;
use crate::input::Style;
use crate::input::decode::damage;
use crate::input::records::structured::lacks_field;
use crate::input::rules::Rules;

/// About the memory that a byte of a footer takes once it has been parsed.
const GROWTH: usize = 8;

/// What the readers of a job share.
#[derive(Default)]
pub struct Shared {
    pub(super) pool: Pool,
    /// Each row group is a split, and a footer can be large.
    last_footer: Mutex<Option<(Arc<Path>, Arc<Footer>)>>,
}

pub struct Footer {
    pub metadata: ParquetMetaData,
    _charge: Reservation,
}

impl Footer {
    /// As [`Self::read`], for a file whose other row groups will ask too.
    pub fn shared(file: &ParquetFile, shared: &Shared) -> Result<Arc<Self>> {
        let mut last = lock(&shared.last_footer);
        let footer = match last.take().filter(|(path, _)| Arc::ptr_eq(path, &file.stored.path)) {
            Some((_, footer)) => footer,
            None => Self::read(file)?,
        };
        *last = Some((file.stored.path.clone(), footer.clone()));
        Ok(footer)
    }

    pub fn read(file: &ParquetFile) -> Result<Arc<Self>> {
        let (size, mut tail) = (file.stored.size.unwrap_or(0), [0; 8]);
        file.stored.slice(size.saturating_sub(8)..size).read_exact(&mut tail).map_err(damage)?;
        let length = u64::from_le_bytes(tail) & u64::from(u32::MAX);
        if !tail.ends_with(b"PAR1") || length > size {
            return Err(Error::data(
                "the file has no Parquet footer: it is cut off, encrypted or not Parquet",
            ));
        }
        let what = "the footer of a Parquet file";
        let mut charge = file.context.budget().reserve((length as usize).saturating_mul(GROWTH), what)?;
        let options = ParquetMetaDataOptions::new()
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let reader = ParquetMetaDataReader::new().with_metadata_options(Some(options));
        let metadata = reader.parse_and_finish(file).map_err(worded)?;
        charge.resize(metadata.memory_size(), what)?;
        Ok(Arc::new(Self { metadata, _charge: charge }))
    }

    /// The numbers of the wanted columns.
    pub fn columns(&self, rules: &Rules) -> Result<Vec<usize>> {
        let schema = self.metadata.file_metadata().schema_descr();
        let mut names = Vec::new();
        schema
            .root_schema()
            .get_fields()
            .iter()
            .for_each(|field| name_leaves(field, field.name(), &mut names));
        let find = |field: &str| {
            let exact = names.iter().position(|name| name == field);
            let number = exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(field)));
            number.filter(|&number| number < schema.num_columns())
        };
        let numbers: Vec<_> = if rules.style == Style::Counts {
            let lacks = || {
                format!("a count file needs the columns token and count, and this has {}", names.join(", "))
            };
            let (token, count) =
                find("token").zip(find("count")).ok_or_else(|| Error::new(ErrorKind::Unsuited, lacks()))?;
            [token, count].into_iter().chain(find("docs")).collect()
        } else {
            rules
                .fields
                .iter()
                .map(|field| find(field).ok_or_else(|| lacks_field(field, &names)))
                .collect::<Result<_>>()?
        };
        match numbers.iter().find(|&&number| !is_readable(&schema.column(number))) {
            None => Ok(numbers),
            Some(&number) => Err(Error::new(
                ErrorKind::Unsuited,
                format_args!("the column '{}' holds neither text nor integers", names[number]),
            )),
        }
    }
}

/// Names the columns under `node` as `a.b`, without the levels that only wrap the elements of a list.
fn name_leaves(node: &Type, name: &str, names: &mut Vec<String>) {
    if node.is_primitive() {
        return names.push(name.into());
    }
    let info = node.get_basic_info();
    let is_repeated = info.has_repetition() && info.repetition() == Repetition::REPEATED;
    let wraps = info.converted_type() == ConvertedType::LIST
        || is_repeated && node.get_fields().len() == 1 && matches!(node.name(), "list" | "bag");
    for child in node.get_fields() {
        name_leaves(child, &if wraps { name.into() } else { format!("{name}.{}", child.name()) }, names);
    }
}
