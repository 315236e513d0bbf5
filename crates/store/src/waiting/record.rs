//! Records what workers did with their deliveries.

use pombo_core::delivery::{Attempt, Move, Place, Status, Trigger};
use pombo_core::{Json, TenantId};

use super::row::WaitingRow;
use crate::param::{column, indexes, millis};
use crate::reply::Reply;
use crate::usage::DailyCounts;
use crate::{Db, Result};

/// A worker's move of one row.
pub struct RowMove {
    pub tenant: TenantId,
    pub row: WaitingRow,
    pub kind: Move,
    /// Where a retry waits. Other moves ignore this.
    pub retry_place: Place,
    /// The attempts that led to the move. They are logged even if the move comes too late.
    pub attempts: Vec<Attempt>,
    /// The data of a `pombo.delivery.exhausted` notice, which is raised if the move takes effect.
    pub notice: Option<Json>,
}

impl RowMove {
    /// The attempt that the delivery's own row in the log can keep, if there is one, and the other attempts.
    fn split_attempts(&self) -> (Option<&Attempt>, &[Attempt]) {
        let ends_delivery = self.kind == Move::Deliver && self.row.resend == 0;
        match self.attempts.split_last() {
            Some((last, earlier))
                if ends_delivery && last.trigger == Trigger::Schedule && !last.truncated =>
            {
                (Some(last), earlier)
            }
            _ => (None, &self.attempts),
        }
    }
}

impl Db {
    /// Makes the moves and logs their attempts, all or none. Returns whether each move took effect.
    pub async fn record_moves(&mut self, moves: &[RowMove]) -> Result<Vec<bool>> {
        let mut successes: Vec<Option<&Attempt>> = Vec::with_capacity(moves.len());
        let mut success_replies = Vec::with_capacity(moves.len());
        let mut attempts: Vec<&Attempt> = Vec::new();
        let mut move_numbers: Vec<i64> = Vec::new();
        let mut replies = Vec::new();
        for (number, each) in (1..).zip(moves) {
            let seal_reply = |attempt| Reply::seal(attempt, &each.tenant, &self.keyring);
            let (success, others) = each.split_attempts();
            successes.push(success);
            success_replies.push(success.and_then(seal_reply));
            for attempt in others {
                attempts.push(attempt);
                move_numbers.push(number);
                replies.push(seal_reply(attempt));
            }
        }
        let usage = DailyCounts::of(
            moves.iter().flat_map(|each| each.attempts.iter().map(|attempt| (&each.tenant, attempt.at))),
        );
        let rows = self
            .call(
                "record_moves",
                &[
                    ("m_endpoint", &column(moves, |each| each.row.delivery.endpoint)),
                    ("m_stamp", &column(moves, |each| each.row.delivery.stamp)),
                    ("m_resend", &column(moves, |each| each.row.resend)),
                    ("m_generation", &column(moves, |each| each.row.generation)),
                    ("m_kind", &column(moves, |each| name_in_sql(each.kind))),
                    ("m_delay_ms", &column(moves, |each| delay_ms(each.kind))),
                    ("m_place", &column(moves, |each| each.kind.retry_delay().map(|_| each.retry_place))),
                    ("m_notice", &column(moves, |each| &each.notice)),
                    ("s_at", &column(&successes, |each| each.map(|success| success.at))),
                    ("s_profile", &column(&successes, |each| each.map(|success| success.profile))),
                    ("s_revision", &column(&successes, |each| each.map(|success| success.revision))),
                    ("s_duration_ms", &column(&successes, |each| each.map(duration_ms))),
                    ("s_status_code", &column(&successes, |each| each.and_then(status_code))),
                    ("s_signature", &column(&successes, |each| each.map(|success| &success.signature))),
                    ("s_reply", &success_replies),
                    ("a_move", &move_numbers),
                    ("a_at", &column(&attempts, |each| each.at)),
                    ("a_profile", &column(&attempts, |each| each.profile)),
                    ("a_revision", &column(&attempts, |each| each.revision)),
                    ("a_duration_ms", &column(&attempts, |each| duration_ms(each))),
                    ("a_status_code", &column(&attempts, |each| status_code(each))),
                    ("a_truncated", &column(&attempts, |each| each.truncated)),
                    ("a_trigger", &column(&attempts, |each| each.trigger)),
                    ("a_signature", &column(&attempts, |each| &each.signature)),
                    ("a_cause", &column(&attempts, |each| each.cause())),
                    ("a_error", &column(&attempts, |each| own_error(each))),
                    ("a_reply", &replies),
                    ("u_tenant", &usage.tenants),
                    ("u_day", &usage.days),
                    ("u_attempts", &usage.counts),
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

fn delay_ms(kind: Move) -> Option<i64> {
    if let Move::Retry(delay) | Move::HoldFor(delay) = kind { Some(millis(delay)) } else { None }
}

fn duration_ms(attempt: &Attempt) -> i32 {
    i32::try_from(millis(attempt.duration)).unwrap_or(i32::MAX)
}

fn status_code(attempt: &Attempt) -> Option<i16> {
    attempt.status_code.map(u16::cast_signed)
}

/// The error, if it is in Pombo's own words. Any other is sealed with the reply.
fn own_error(attempt: &Attempt) -> Option<&String> {
    attempt.failure.as_ref().filter(|(cause, _)| !cause.quotes_receiver()).map(|(_, error)| error)
}

fn name_in_sql(kind: Move) -> &'static str {
    match kind {
        Move::Deliver => Status::Delivered.into(),
        Move::Exhaust => Status::Exhausted.into(),
        Move::Cancel => Status::Canceled.into(),
        Move::Retry(_) => "retry",
        Move::Hold | Move::HoldFor(_) => "hold",
        Move::Skip => "skip",
    }
}
