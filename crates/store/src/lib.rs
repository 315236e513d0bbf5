//! All of the SQL, and the bucket. Postgres holds the truth: the story of each table is in `migrations/`, and the delivery path's
//! statements are in this crate's `functions/`.
//!
//! Queries are methods of [`Db`], a connection or a transaction that [`Store`] lends. None is held across a request
//! to a receiver.

pub mod accept;
pub mod audit;
mod batches;
mod bindings;
mod bookmark;
pub mod bucket;
pub mod conditions;
mod connect;
pub mod connections;
pub mod credentials;
mod data_keys;
mod db;
mod distinct;
mod endpoint_changes;
mod endpoint_rows;
pub mod endpoints;
pub mod erasure;
mod errands;
mod error;
pub mod event_types;
pub mod events;
mod expiry;
mod fleet;
mod functions;
mod health;
pub mod idempotent_calls;
pub mod inspect;
pub mod keys;
mod layout;
pub mod log;
pub mod mail;
pub mod notices;
mod observed;
pub mod outbox;
pub mod packs;
mod param;
pub mod parked;
pub mod payload;
mod payload_versions;
pub mod periods;
mod profiles;
pub mod replay;
mod reply;
pub mod retention;
pub mod retraction;
mod retry;
pub mod schema;
mod sealed;
mod sessions;
pub mod stats;
mod tenant_cache;
mod tenant_deletion;
pub mod tenants;
mod tls;
pub mod transfer;
pub mod usage;
mod versions;
pub mod waiting;

pub use bookmark::Bookmark;
pub use db::{Db, POOL_SIZE, Store};
pub use errands::Errand;
pub use error::{Error, Result};
pub use payload_versions::VERSIONS_APPLY_AFTER;
pub use retry::{retry_outages, retry_rows};
pub use tenant_cache::TenantCache;
pub use waiting::backlog;
