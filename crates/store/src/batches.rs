//! Logs what the attempts of one batch share: which events it had, its signature and the response.

use pombo_core::delivery::Attempt;
use pombo_core::{EndpointKey, Stamp, TenantId};

use crate::functions::with_schema;
use crate::reply::Reply;
use crate::{Db, Result, Store};

impl Store {
    /// Comes before the deliveries' own attempts are recorded, so that the log never has one without its batch.
    pub async fn log_batch(
        &self,
        tenant: &TenantId,
        endpoint: EndpointKey,
        stamps: &[Stamp],
        attempt: &Attempt,
    ) -> Result<()> {
        let insert = async |db: &mut Db, reply: Option<Vec<u8>>| {
            let sql =
                "INSERT INTO batches (endpoint, at, stamps, signature, reply) VALUES ($1, $2, $3, $4, $5)";
            db.execute(sql, &[&endpoint, &attempt.at, &stamps, &attempt.signature, &reply]).await.map(drop)
        };
        let reply = Reply::seal(attempt, tenant, &self.keyring);
        if reply.as_ref().is_none_or(Vec::is_empty) {
            return insert(&mut self.db().await?, reply).await;
        }

        // A response can repeat an event that was erased during the request. The lock makes a later erasure see the row.
        let mut db = self.begin().await?;
        db.lock_events_shared(tenant).await?;
        let sql = with_schema(
            "SELECT FROM functions.event_headers(of_tenant => $1, stamps => $2) WHERE erased LIMIT 1",
        );
        let has_erased = db.optional(&sql, &[tenant, &stamps]).await?.is_some();
        insert(&mut db, reply.filter(|_| !has_erased)).await?;
        db.commit().await
    }
}

impl Db {
    /// Removes what could give away the erased events of these endpoints' batches.
    pub(crate) async fn erase_from_batches(
        &mut self,
        endpoints: &[EndpointKey],
        stamps: &[Stamp],
    ) -> Result<()> {
        let Some(oldest) = stamps.iter().min() else { return Ok(()) };
        // The margin is for a worker whose clock was behind.
        let sql = "UPDATE batches SET reply = NULL, signature = ''
                   WHERE endpoint = ANY ($1) AND at > $3 - interval '1 hour'
                     AND EXISTS (SELECT FROM unnest(stamps) stamp WHERE stamp = ANY ($2))";
        self.execute(sql, &[&endpoints, &stamps, &oldest.time()]).await.map(drop)
    }
}
