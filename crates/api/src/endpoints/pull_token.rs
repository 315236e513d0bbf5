//! The token with which a pull endpoint's receiver calls. Only its hash is kept.

use pombo_access::{Need, Principal, Problem, Token};
use pombo_core::TenantId;
use pombo_core::endpoint::Record;
use pombo_store::Db;
use serde::Serialize;
use utoipa::ToSchema;

use super::report::notify;
use crate::Api;
use crate::audit::audit;
use crate::pull::check_is_pulled;
use crate::scope::find_endpoint;

#[derive(Serialize, ToSchema)]
pub struct PullToken {
    /// Shown only this once.
    pub pull_token: String,
}

impl Api {
    /// The earlier token stops working at once. What it has leased is given again, and its receipts stay good.
    pub async fn replace_pull_token(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<PullToken, Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let record = find_endpoint(&mut db, tenant, id).await?;
        check_is_pulled(&record)?;
        let pull_token = issue(&mut db, &record).await?;
        db.end_leases(record.key).await?;
        audit(&mut db, who, Some(tenant), "endpoint.pull_token_replaced", Some(id), None).await?;
        notify(&mut db, who, &record, "updated", &["pull_token".to_owned()]).await?;
        db.commit().await?;
        Ok(PullToken { pull_token })
    }
}

pub(super) async fn issue(db: &mut Db, endpoint: &Record) -> Result<String, Problem> {
    let token = Token::generate(Token::PULL_PREFIX);
    db.set_pull_token(endpoint.key, Token::new(&token).hash()).await?;
    Ok(token)
}
