//! Lists, a page at a time.

use serde::Serialize;
use utoipa::ToSchema;

/// Part of a list, newest first.
#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// The `cursor` of the next page, or null on the last.
    #[schema(required)]
    pub next: Option<String>,
}
