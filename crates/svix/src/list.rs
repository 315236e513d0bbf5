//! Svix's lists, which can be paged both ways. An iterator is the sort key of an item, with `-` in front to go back.

use std::fmt::Display;
use std::str::FromStr;

use pombo_core::Invalid;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 250;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Ascending,
    Descending,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    #[param(minimum = 1, maximum = 250, default = 50)]
    limit: Option<usize>,
    /// The `iterator` or the `prevIterator` of another page.
    iterator: Option<String>,
    /// Only for applications and endpoints.
    #[param(inline)]
    pub order: Option<Order>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    pub data: Vec<T>,
    pub iterator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prev_iterator: Option<String>,
    /// Nothing lies further on in the direction that was asked for.
    pub done: bool,
}

/// The page that a call asks for.
pub struct Cursor<K> {
    pub limit: usize,
    /// The key that the page starts beyond.
    pub beyond: Option<K>,
    pub is_going_back: bool,
    order: Order,
}

impl ListQuery {
    pub fn cursor<K: FromStr>(&self, order: Order) -> Result<Cursor<K>, Invalid> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Invalid::new("limit", format!("must be from 1 to {MAX_LIMIT}")));
        }
        let iterator = self.iterator.as_deref().filter(|iterator| !iterator.is_empty());
        let parse = |iterator: &str| {
            let key = iterator
                .strip_prefix('-')
                .unwrap_or(iterator)
                .parse()
                .ok()
                .filter(|_| !iterator.contains('\0'));
            key.ok_or_else(|| Invalid::new("iterator", "is not from a page of this list"))
        };
        let is_going_back = iterator.is_some_and(|iterator| iterator.starts_with('-'));
        Ok(Cursor { limit, beyond: iterator.map(parse).transpose()?, is_going_back, order })
    }
}

impl<K: Display> Cursor<K> {
    /// Whether the page is found by going towards higher keys.
    pub fn ascends(&self) -> bool {
        (self.order == Order::Ascending) != self.is_going_back
    }

    /// Makes the page of the items that were found from the cursor on, in that order. One more than the limit says that
    /// the list goes on.
    pub fn page<T>(&self, mut found: Vec<(K, T)>) -> List<T> {
        let done = found.len() <= self.limit;
        found.truncate(self.limit);
        if self.is_going_back {
            found.reverse();
        }
        List {
            iterator: found.last().map(|(key, _)| key.to_string()),
            prev_iterator: found.first().map(|(key, _)| format!("-{key}")),
            data: found.into_iter().map(|(_, item)| item).collect(),
            done,
        }
    }
}

impl<K: Display + Ord> Cursor<K> {
    pub fn is_before(&self, key: &K) -> bool {
        self.beyond.as_ref().is_none_or(|beyond| if self.ascends() { beyond < key } else { beyond > key })
    }

    /// Like [`Self::page`], from items in any order.
    pub fn page_among<T>(&self, items: impl IntoIterator<Item = (K, T)>) -> List<T> {
        let mut found: Vec<_> = items.into_iter().filter(|(key, _)| self.is_before(key)).collect();
        found.sort_by(|(one, _), (other, _)| if self.ascends() { one.cmp(other) } else { other.cmp(one) });
        self.page(found)
    }
}
