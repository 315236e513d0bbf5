//! Gives each parameter its Postgres type. A statement then needs no preparing: it takes one round trip, and
//! works behind any pooler.

use pombo_core::delivery::{Cause, Place, Selection, Status, Trigger};
use pombo_core::{EndpointKey, Json, Stamp, TenantId, Time};
use postgres_types::{ToSql, Type};

pub(crate) trait Typed: ToSql + Sync {
    const TYPE: Type;
}

/// A type that Postgres has arrays of.
pub(crate) trait Element: Typed {
    const ARRAY: Type;
}

macro_rules! typed {
    ($($type:ident, $array:ident: $($rust:ty),+;)+) => {$($(
        impl Typed for $rust {
            const TYPE: Type = Type::$type;
        }

        impl Element for $rust {
            const ARRAY: Type = Type::$array;
        }
    )+)+};
}

typed! {
    BOOL, BOOL_ARRAY: bool;
    INT2, INT2_ARRAY: i16;
    INT4, INT4_ARRAY: i32;
    INT8, INT8_ARRAY: i64, Stamp, EndpointKey;
    FLOAT8, FLOAT8_ARRAY: f64;
    TEXT, TEXT_ARRAY: &str, String, TenantId, Cause, Place, Selection, Status, Trigger;
    BYTEA, BYTEA_ARRAY: &[u8], Vec<u8>, Json;
    TIMESTAMPTZ, TIMESTAMPTZ_ARRAY: Time;
}

impl<T: Typed> Typed for &T {
    const TYPE: Type = T::TYPE;
}

impl<T: Element> Element for &T {
    const ARRAY: Type = T::ARRAY;
}

impl<T: Typed> Typed for Option<T> {
    const TYPE: Type = T::TYPE;
}

impl<T: Element> Element for Option<T> {
    const ARRAY: Type = T::ARRAY;
}

impl<T: Element> Typed for Vec<T> {
    const TYPE: Type = T::ARRAY;
}

impl<T: Element> Typed for &[T] {
    const TYPE: Type = T::ARRAY;
}

pub(crate) trait Param: Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

impl<T: Typed> Param for T {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        (self, T::TYPE)
    }
}

/// One field of each row, for a statement that takes its rows as one array for each column.
pub(crate) fn column<'a, R, T>(rows: &'a [R], field: impl FnMut(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}

/// Reads an array of indexes into a batch, which Postgres counts from 1.
pub(crate) fn indexes(row: &tokio_postgres::Row, column: &str) -> impl Iterator<Item = usize> + use<> {
    row.get::<_, Vec<i64>>(column).into_iter().map(|index| index as usize - 1)
}

pub(crate) fn millis(duration: std::time::Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}
