//! Lists, a page at a time.
//!
//! A cursor is the sort key of the last item shown, so a page stays the same while newer items arrive.

use std::str::FromStr;

use pombo_core::Invalid;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const DEFAULT_LIMIT: u32 = 50;
pub(crate) const MAX_LIMIT: u32 = 1000;

/// Which page of a list to give.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most items on the page.
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<u32>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl Paging {
    pub const LARGEST: Self = Self { limit: Some(MAX_LIMIT), cursor: None };

    /// How many rows to read: one more than the page holds, which tells whether there is a next one.
    pub(crate) fn rows(&self) -> Result<i64, Invalid> {
        match self.limit.unwrap_or(DEFAULT_LIMIT) {
            limit @ 1..=MAX_LIMIT => Ok(i64::from(limit) + 1),
            _ => Err(Invalid::new("limit", format!("must be from 1 to {MAX_LIMIT}"))),
        }
    }

    /// The sort key that the page starts after.
    pub(crate) fn after<K: FromStr>(&self) -> Result<Option<K>, Invalid> {
        let parse = |cursor: &str| {
            (cursor.parse().ok().filter(|_| !cursor.contains('\0')))
                .ok_or_else(|| Invalid::new("cursor", "is not the `next` of a page of this list"))
        };
        self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(parse).transpose()
    }

    /// Cuts what was read with [`Paging::rows`] down to the page.
    pub(crate) fn page<T, K: ToString>(&self, mut data: Vec<T>, sort_key: impl Fn(&T) -> K) -> Page<T> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT) as usize;
        let has_more = data.len() > limit;
        data.truncate(limit);
        Page { next: data.last().filter(|_| has_more).map(|last| sort_key(last).to_string()), data }
    }
}

/// Part of a list, newest first.
#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// The `cursor` of the next page, or null on the last.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// Sets `next` for a search that stopped at `cursor` before it could fill the page.
    pub(crate) fn or_next(self, cursor: Option<impl ToString>) -> Self {
        Self { next: self.next.or(cursor.map(|cursor| cursor.to_string())), ..self }
    }

    pub fn map<U>(self, show: impl FnMut(T) -> U) -> Page<U> {
        Page { data: self.data.into_iter().map(show).collect(), next: self.next }
    }
}
