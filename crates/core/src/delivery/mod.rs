//! A delivery is one event on its way to one endpoint. This module has the rules of its life.
//!
//! Until it ends, a delivery is a row of the table `waiting`, in one of five [`Place`]s. Each move raises the row's
//! generation. A worker's claim or move names the generation that it knows, and does nothing if the row has moved
//! since, so a job that comes late or twice is harmless. Only a success takes effect at any generation, as do
//! the moves that no job makes: a sweep, and a cancel by a person, an erasure or a deletion.
//! `docs/architecture.md` draws every move, and the model test holds the SQL to that drawing.
//!
//! | Question | Answer |
//! |---|---|
//! | Where is a delivery, and where can a worker move it? | [`Place`] and [`Move`], in `life.rs` |
//! | May this endpoint be sent to now, and if not, why not? | [`Gate`] and [`HoldReason`], in `gate.rs` |
//! | Which limits apply to a claim of its held deliveries? | [`Pacing`], in `pacing.rs` |
//! | What came of a request? | [`Attempt`] and [`Outcome`], in `attempt.rs` |

mod attempt;
mod gate;
mod life;
mod named_enum;
mod pacing;
mod replay;

pub use attempt::{Attempt, Cause, Outcome, Trigger};
pub use gate::{Gate, HoldReason};
pub use life::{Move, Place, Status};
pub use pacing::{FIRST_PROBE_AFTER, Pacing, RATE_LOOKAHEAD};
pub use replay::{Selection, replay_window};
