//! Records what workers did with their deliveries.

use pombo_core::Json;
use pombo_core::delivery::{Attempt, Move, Place, Status};

use super::row::WaitingRow;
use crate::param::{column, indexes, millis};
use crate::{Db, Result};

/// A worker's move of one row.
pub struct RowMove {
    pub row: WaitingRow,
    pub kind: Move,
    /// Where a retry waits. Other moves ignore this.
    pub retry_place: Place,
    /// The attempts that led to the move. They are logged even if the move comes too late.
    pub attempts: Vec<Attempt>,
    /// The data of a `pombo.delivery.exhausted` notice, which is raised if the move takes effect.
    pub notice: Option<Json>,
}

impl Db {
    /// Makes the moves and logs their attempts, all or none. Returns whether each move took effect.
    pub async fn record_moves(&mut self, moves: &[RowMove]) -> Result<Vec<bool>> {
        let mut move_numbers: Vec<i64> = Vec::with_capacity(moves.len());
        let mut attempts: Vec<&Attempt> = Vec::with_capacity(moves.len());
        for (number, each) in (1..).zip(moves) {
            for attempt in &each.attempts {
                move_numbers.push(number);
                attempts.push(attempt);
            }
        }
        let duration_ms = |attempt: &Attempt| i32::try_from(millis(attempt.duration)).unwrap_or(i32::MAX);
        let rows = self
            .call(
                "record_moves",
                &[
                    ("m_endpoint", &column(moves, |each| each.row.delivery.endpoint)),
                    ("m_stamp", &column(moves, |each| each.row.delivery.stamp)),
                    ("m_resend", &column(moves, |each| each.row.resend)),
                    ("m_generation", &column(moves, |each| each.row.generation)),
                    ("m_kind", &column(moves, |each| name_in_sql(each.kind))),
                    ("m_delay_ms", &column(moves, |each| each.kind.retry_delay().map(millis))),
                    ("m_place", &column(moves, |each| each.kind.retry_delay().map(|_| each.retry_place))),
                    ("m_notice", &column(moves, |each| &each.notice)),
                    ("a_move", &move_numbers),
                    ("a_at", &column(&attempts, |each| each.at)),
                    ("a_profile", &column(&attempts, |each| each.profile)),
                    ("a_revision", &column(&attempts, |each| each.revision)),
                    ("a_duration_ms", &column(&attempts, |each| duration_ms(each))),
                    ("a_status_code", &column(&attempts, |each| each.status_code.map(u16::cast_signed))),
                    ("a_truncated", &column(&attempts, |each| each.truncated)),
                    ("a_trigger", &column(&attempts, |each| each.trigger)),
                    ("a_signature", &column(&attempts, |each| &each.signature)),
                    ("a_cause", &column(&attempts, |each| each.cause())),
                    ("a_error", &column(&attempts, |each| each.failure.as_ref().map(|(_, error)| error))),
                    ("a_response", &column(&attempts, |each| &each.response)),
                ],
            )
            .await?;
        self.observed.note_write();
        let mut took_effect = vec![false; moves.len()];
        for index in indexes(&rows[0], "record_moves") {
            took_effect[index] = true;
        }
        Ok(took_effect)
    }

    /// Whether the row is still at this generation.
    pub async fn is_unmoved(&mut self, row: WaitingRow) -> Result<bool> {
        let WaitingRow { delivery, resend, generation } = &row;
        let sql = "SELECT FROM waiting WHERE (endpoint, stamp, resend, generation) = ($1, $2, $3, $4)";
        Ok(self.optional(sql, &[&delivery.endpoint, &delivery.stamp, resend, generation]).await?.is_some())
    }
}

fn name_in_sql(kind: Move) -> &'static str {
    match kind {
        Move::Deliver => Status::Delivered.into(),
        Move::Exhaust => Status::Exhausted.into(),
        Move::Cancel => Status::Canceled.into(),
        Move::Retry(_) => "retry",
        Move::Hold => "hold",
        Move::Skip => "skip",
    }
}
