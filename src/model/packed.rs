//! Serializes a column as one block of bytes, for `#[serde(with)]`. Between workers that is several times as
//! fast as value by value. Both ends come from one build, so the layout may change freely.

use bytemuck::{CheckedBitPattern, NoUninit, cast_slice, checked};
use serde::{Deserialize, Deserializer, Serializer};

use super::Column;

pub(super) fn serialize<T: NoUninit, S: Serializer>(column: &Column<T>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(&Vec::from_iter(column.pages().iter().map(|page| cast_slice::<T, u8>(page))).concat())
}

pub(super) fn deserialize<'de, T: CheckedBitPattern, D: Deserializer<'de>>(
    input: D,
) -> Result<Column<T>, D::Error> {
    Ok(Column::of_bytes(<&[u8]>::deserialize(input)?, size_of::<T>(), checked::pod_read_unaligned))
}
