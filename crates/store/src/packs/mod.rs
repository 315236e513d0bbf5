//! Packs: old events of one tenant, with their payloads compressed together and sealed as one.
//!
//! A pack's row in Postgres lists its events. Its payloads are in that row too, or in an object of the bucket. So
//! lists, searches by type, deduplication and the start of an erasure never need the bucket.
//!
//! | File | Job |
//! |---|---|
//! | `pack.rs` | A pack in memory, and as a row |
//! | `content.rs` | The sealed payloads |
//! | `names.rs` | The names of objects |
//! | `read.rs` | Reads one event's payload, through a cache |
//! | `packing.rs` | Makes packs of loose events |
//! | `scrub.rs` | Writes a pack again without its erased payloads |
//! | `turn.rs` | Keeps two processes from packing or scrubbing for one tenant at once |
//! | `save.rs` | Uploads packs, and commits them in the place of what they were made from |
//! | `strays.rs` | Deletes the objects that no pack names any more |
//! | `orphans.rs` | Finds the objects that a restored database knows nothing of |
//! | `vacuum.rs` | Gives back the space that packed events took |

mod content;
mod names;
mod orphans;
mod pack;
mod packing;
mod read;
mod save;
mod scrub;
mod strays;
mod turn;
mod vacuum;

pub use packing::LooseEvents;
pub use read::PackReader;
pub use scrub::StalePacks;
