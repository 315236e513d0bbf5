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
    /// The same row, once a move has taken effect.
    #[must_use]
    pub fn after_move(self) -> Self {
        Self { generation: self.generation + 1, ..self }
    }
}
