//! Names a row of `waiting`.

use pombo_core::DeliveryKey;

/// A row at one generation. A move that names it takes effect only if nobody else has moved the row since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaitingRow {
    pub delivery: DeliveryKey,
    /// Zero for the delivery itself. Each resend is another row beside it, with a number of its own.
    pub resend: i32,
    pub generation: i32,
}

impl WaitingRow {
    /// Stays the same through the row's retries, and differs for each resend and each replay, since a replay starts
    /// at a random and far higher generation. A row that has moved thousands of times also gets another.
    pub fn round(self) -> String {
        format!("{}.{}.{}", self.delivery, self.resend, self.generation >> 12)
    }

    /// The same row, once a move has taken effect.
    #[must_use]
    pub fn after_move(self) -> Self {
        Self { generation: self.generation + 1, ..self }
    }
}
