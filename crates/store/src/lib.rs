//! All of the SQL. Postgres holds the truth: the schema, and the story of each table, is in `migrations/`.
//!
//! Queries are methods of [`Db`], a connection or a transaction that [`Store`] lends. None is held across a request
//! to a receiver.

pub mod accept;
pub mod audit;
mod connect;
pub mod credentials;
mod db;
mod directory;
pub mod endpoints;
pub mod erasure;
mod error;
pub mod log;
mod migrate;
mod param;
pub mod periods;
pub mod replay;
pub mod stats;

pub use db::{Db, Store};
pub use directory::Directory;
pub use error::{Error, Result};
