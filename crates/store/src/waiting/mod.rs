//! The table `waiting`, which has a row for each delivery that has not ended. `pombo_core::delivery` has the rules.
//!
//! Rows enter through [`crate::accept`]. Every other statement that writes the table, or that knows what its places
//! mean, is in this module or in the SQL function that it calls:
//!
//! | File | Moves |
//! |---|---|
//! | `queued.rs` | A worker claims the row that a job names |
//! | `held.rs` | A worker claims held rows |
//! | `record.rs` | A worker delivers, retries, holds or gives up |
//! | `sweep.rs` | The sweeper holds rows whose job or worker is gone |
//! | `manual.rs` | A person resends a delivery, or sends a test event |
//! | `replay.rs` | A replay starts deliveries again |
//! | `cancel.rs` | A person, an erasure, a retraction or the retention ends rows |

pub mod backlog;
mod cancel;
mod held;
mod manual;
mod pull;
mod queued;
mod record;
mod replay;
mod row;
pub(crate) mod status;
mod sweep;
mod vacuum;

pub use held::{ClaimedRow, DueEndpoint, HeldClaim};
pub use manual::test_event_id;
pub use pull::Receipt;
pub use queued::{Claimed, QueuedClaim};
pub use record::RowMove;
pub use row::WaitingRow;
pub use sweep::Swept;
