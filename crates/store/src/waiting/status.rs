//! What users are told of a waiting row, as expressions over the columns of `waiting`.

/// The row's `Status`. A retry that waits out its delay among the held rows, as it does while the broker is away, is
/// still `retrying`. A manual row lies among the held ones too, but no pause holds it back, so it is `pending`.
pub(crate) const STATUS: &str = "
    CASE WHEN failures > 0 AND due_at > now() THEN 'retrying'
         WHEN place = 'held' AND NOT manual THEN 'held'
         WHEN failures = 0 THEN 'pending'
         ELSE 'retrying' END";

/// When the row's job is due, or the time that a held row waits for. Null during an attempt, and for a row that is
/// held for no set time.
pub(crate) const NEXT_ATTEMPT_AT: &str =
    "CASE WHEN place IN ('live', 'bulk') OR place = 'held' AND due_at > now() THEN due_at END";
