//! What the receiver of a pull endpoint does with its deliveries: it leases them, and acks each by its receipt.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use pombo_core::delivery::{Attempt, Move, Place, Trigger};
use pombo_core::endpoint::Record;
use pombo_core::keyring::{Compression, Keyring};
use pombo_core::{DeliveryKey, EndpointKey, Stamp, Time};
use serde::{Deserialize, Serialize};

use super::held::{ClaimedRow, HeldClaim};
use super::record::RowMove;
use super::row::WaitingRow;
use crate::functions::with_schema;
use crate::layout::{decode, encode};
use crate::param::column;
use crate::{Db, Result, Store};

/// All that an ack must log of its pull. The receiver carries it, sealed, so a pull stores nothing but its lease.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    stamp: Stamp,
    resend: i32,
    generation: i32,
    trigger: Trigger,
    at: Time,
    profile: i64,
    revision: i32,
    signature: String,
}

impl Receipt {
    pub fn new(WaitingRow { delivery, resend, generation }: WaitingRow, pull: Attempt) -> Self {
        let Attempt { trigger, at, profile, revision, signature, .. } = pull;
        Self { stamp: delivery.stamp, resend, generation, trigger, at, profile, revision, signature }
    }

    pub fn seal(&self, endpoint: EndpointKey, keyring: &Keyring) -> String {
        URL_SAFE_NO_PAD.encode(keyring.seal(&owner(endpoint), &encode(self, 160), Compression::Quick))
    }

    /// `None` unless a pull of this endpoint gave the text.
    pub fn open(text: &str, endpoint: EndpointKey, keyring: &Keyring) -> Option<Self> {
        decode(&keyring.open(&owner(endpoint), &URL_SAFE_NO_PAD.decode(text).ok()?).ok()?).ok()
    }

    /// The success that an ack at `now` records.
    pub fn into_move(self, endpoint: &Record, now: Time) -> RowMove {
        let Self { stamp, resend, generation, trigger, at, profile, revision, signature } = self;
        let attempt = Attempt {
            at,
            trigger,
            profile,
            revision,
            signature,
            duration: now.since(at),
            status_code: None,
            failure: None,
            response: None,
            truncated: false,
        };
        RowMove {
            tenant: endpoint.tenant.clone(),
            row: WaitingRow { delivery: DeliveryKey { stamp, endpoint: endpoint.key }, resend, generation },
            kind: Move::Deliver,
            retry_place: Place::Held,
            attempts: vec![attempt],
            notice: None,
        }
    }
}

/// No tenant's id holds a space, so nothing that is sealed for a tenant passes for a receipt.
fn owner(endpoint: EndpointKey) -> String {
    format!("receipt {}", endpoint.0)
}

impl Store {
    /// Like [`Db::claim_held`], but waits for the endpoint's lock: to a receiver, an empty answer means no events.
    pub async fn claim_for_pull(&self, claim: HeldClaim) -> Result<Vec<ClaimedRow>> {
        let mut db = self.begin().await?;
        db.execute("SELECT FROM endpoints WHERE key = $1 FOR NO KEY UPDATE", &[&claim.endpoint]).await?;
        let rows = db.claim_held(&[claim]).await?;
        db.commit().await?;
        Ok(rows)
    }
}

impl Db {
    /// Leaves out the acks that are in the log already. A receiver sends one again if it never heard the answer.
    pub async fn unlogged(&mut self, mut acks: Vec<RowMove>) -> Result<Vec<RowMove>> {
        let sql = "SELECT ARRAY(
                       SELECT EXISTS (SELECT FROM logged_attempts l
                                      WHERE (l.endpoint, l.stamp, l.at) = (a.endpoint, a.stamp, a.at) OFFSET 0)
                       FROM unnest($1, $2, $3) WITH ORDINALITY a (endpoint, stamp, at, n) ORDER BY n)";
        let endpoints = column(&acks, |ack| ack.row.delivery.endpoint);
        let stamps = column(&acks, |ack| ack.row.delivery.stamp);
        let times = column(&acks, |ack| ack.attempts[0].at);
        let mut is_logged =
            self.one(sql, &[&endpoints, &stamps, &times]).await?.get::<_, Vec<bool>>(0).into_iter();
        acks.retain(|_| is_logged.next() == Some(false));
        Ok(acks)
    }

    /// Those of the endpoints that have a held delivery which is due, and which their gates let through.
    pub async fn worth_pulling(&mut self, endpoints: &[EndpointKey]) -> Result<HashSet<EndpointKey>> {
        let sql = with_schema(
            "SELECT g.key FROM functions.endpoint_gates() g
             WHERE g.key = ANY ($1) AND EXISTS (
                 SELECT FROM unnest('{true,false}'::boolean[]) has_key, LATERAL (
                     SELECT FROM waiting w
                     WHERE w.place = 'held' AND w.endpoint = g.key AND (w.ordering_key IS NOT NULL) = has_key
                       AND w.due_at <= CASE WHEN g.is_closed THEN functions.manual_due_at() ELSE now() END
                     ORDER BY w.due_at LIMIT 1) due)",
        );
        Ok(self.all(&sql, &[&endpoints]).await?.iter().map(|row| row.get(0)).collect())
    }
}
