//! JSON that keeps its bytes.
//!
//! A trip through a parsed value would reorder keys, round big numbers and refuse lone surrogates. So payloads
//! stay text ([`Json`]), and are read through [`Node`], which only points into that text.

mod canonical;
mod compare;
mod decode;
mod document;
mod leaves;
mod node;
mod patch;
mod scan;
mod split;
#[cfg(test)]
mod tests;
mod unescape;
mod value;

pub use decode::decode;
pub use document::text;
pub use node::{Kind, Member, Node};
pub(crate) use node::{first_items, first_members};
pub use patch::merge_patch;
pub use scan::{MAX_DEPTH, Piece, check_depth, pieces};
pub use value::Json;
