//! Records the success of pulled deliveries.

use pombo_access::{Principal, Problem};
use pombo_core::health::Tally;
use pombo_core::{Invalid, TenantId, Time};
use pombo_store::waiting::Receipt;
use serde::Deserialize;
use utoipa::ToSchema;

use super::MAX_EVENTS;
use crate::Api;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ack {
    #[schema(max_items = 1000)]
    receipts: Vec<String>,
}

impl Api {
    /// Takes all of the receipts or none. One whose lease has run out still counts, and so does one that is sent again.
    pub async fn ack(&self, who: &Principal, tenant: &TenantId, id: &str, ack: Ack) -> Result<(), Problem> {
        who.require_pull(tenant, id)?;
        if ack.receipts.len() > MAX_EVENTS as usize {
            return Err(Invalid::new("receipts", format!("may be at most {MAX_EVENTS}")).into());
        }
        let _turn = self.pulls.turns.take(tenant.as_str()).await?;
        let (_, endpoint) = self.pulled_endpoint(tenant, id).await?;
        let record = &endpoint.record;
        let now = Time::now();
        let mut moves = Vec::with_capacity(ack.receipts.len());
        for (index, text) in ack.receipts.iter().enumerate() {
            let receipt = Receipt::open(text, record.key, self.store.keyring());
            let receipt = receipt.ok_or_else(|| {
                Invalid::new(format!("receipts[{index}]"), "is not from a pull of this endpoint")
            })?;
            moves.push(receipt.into_move(record, now));
        }
        // A statement must not name one row twice.
        moves.sort_unstable_by_key(|each| (each.row.delivery.stamp, each.row.resend));
        moves.dedup_by_key(|each| (each.row.delivery.stamp, each.row.resend));

        let mut db = self.pulls.store.db().await?;
        let moves = db.unlogged(moves).await?;
        if moves.is_empty() {
            return Ok(());
        }
        db.record_moves(&moves).await?;
        self.pulls.acked.inc_by(moves.len() as u64);
        let mut tally = Tally::default();
        for attempt in moves.iter().flat_map(|each| &each.attempts) {
            tally.add(true, attempt.duration);
        }
        Ok(db.add_statistics(&[(record.key, tally)]).await?)
    }
}
