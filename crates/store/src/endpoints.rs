//! Reads endpoints for the people who manage them. Delivery reads them through the [`crate::TenantCache`].

use pombo_core::endpoint::Record;
use pombo_core::{TenantId, Time};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use tokio_postgres::Row;
use utoipa::ToSchema;

use crate::endpoint_rows::{ENDPOINT_COLUMNS, REVISION_COLUMNS};
use crate::functions::with_schema;
use crate::{Db, Result};

/// How an endpoint is doing. The first that applies of: disabled, paused, unverified, failing, active.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EndpointState {
    Active,
    Paused,
    Unverified,
    Failing,
    Disabled,
}

/// The name of the [`EndpointState`] of the endpoint `e`, whose gate is `g`.
const STATE: &str = "CASE WHEN e.disabled_at IS NOT NULL THEN 'disabled' WHEN g.is_paused THEN 'paused'
                          WHEN e.unverified THEN 'unverified' WHEN e.failing THEN 'failing' ELSE 'active' END";

fn state_in(row: &Row) -> EndpointState {
    row.get::<_, &str>("state").parse().expect("`STATE` gives only the names of states")
}

pub struct StoredEndpoint {
    pub record: Record,
    pub state: EndpointState,
    pub created_at: Time,
    pub updated_at: Time,
    pub failure_streak: i64,
    pub failing_since: Option<Time>,
    pub disabled_at: Option<Time>,
    pub disabled_reason: Option<String>,
    pub tenant_paused: bool,
    pub fleet_paused: bool,
}

/// The endpoints that are not deleted, up to a `WHERE` clause that can go on with `AND`.
fn select() -> String {
    with_schema(&format!(
        "SELECT {ENDPOINT_COLUMNS}, {REVISION_COLUMNS}, {STATE} AS state,
                e.created_at, coalesce(e.updated_at, e.created_at) AS updated_at,
                e.failure_streak, e.failing_since, e.disabled_reason,
                t.paused AS tenant_paused, (SELECT paused FROM fleet) AS fleet_paused
         FROM endpoints e
         JOIN endpoint_revisions r ON (r.endpoint, r.revision) = (e.key, e.revision)
         JOIN functions.endpoint_gates() g ON g.key = e.key
         JOIN tenants t ON t.id = e.tenant
         WHERE e.deleted_at IS NULL"
    ))
}

impl Db {
    pub async fn endpoint(&mut self, tenant: &TenantId, id: &str) -> Result<Option<StoredEndpoint>> {
        let sql = select() + " AND e.tenant = $1 AND e.id = $2";
        self.optional(&sql, &[tenant, &id]).await?.map(|row| self.stored_endpoint(&row)).transpose()
    }

    /// The endpoint that has this id, or else this uid.
    pub async fn endpoint_named(&mut self, tenant: &TenantId, name: &str) -> Result<Option<StoredEndpoint>> {
        let sql = select() + " AND e.tenant = $1 AND (e.id = $2 OR e.uid = $2) ORDER BY e.id <> $2 LIMIT 1";
        self.optional(&sql, &[tenant, &name]).await?.map(|row| self.stored_endpoint(&row)).transpose()
    }

    /// Counts the whole fleet's endpoints in each state.
    pub async fn count_endpoints(&mut self) -> Result<Vec<(EndpointState, i64)>> {
        let sql = format!(
            "SELECT {STATE} AS state, count(*)
             FROM endpoints e JOIN functions.endpoint_gates() g ON g.key = e.key
             WHERE e.deleted_at IS NULL GROUP BY 1"
        );
        let rows = self.all(&with_schema(&sql), &[]).await?;
        let count_of =
            |state| rows.iter().find(|row| state_in(row) == state).map_or(0, |row| row.get("count"));
        Ok(EndpointState::VARIANTS.iter().map(|state| (*state, count_of(*state))).collect())
    }

    /// A tenant's endpoints, or without a tenant the whole fleet's. Newest first.
    pub async fn endpoints(
        &mut self,
        tenant: Option<&TenantId>,
        state: Option<EndpointState>,
        before: Option<i64>,
        limit: i64,
    ) -> Result<Vec<StoredEndpoint>> {
        let sql = format!(
            "{} AND ($1 IS NULL OR e.tenant = $1) AND ($2 IS NULL OR {STATE} = $2) AND ($3 IS NULL OR e.key < $3)
             ORDER BY e.key DESC LIMIT $4",
            select()
        );
        let rows = self.all(&sql, &[&tenant, &state.map(<&str>::from), &before, &limit]).await?;
        rows.iter().map(|row| self.stored_endpoint(row)).collect()
    }

    fn stored_endpoint(&self, row: &Row) -> Result<StoredEndpoint> {
        Ok(StoredEndpoint {
            record: self.record(row)?,
            state: state_in(row),
            created_at: row.get("created_at"),
            updated_at: row.get("updated_at"),
            failure_streak: row.get("failure_streak"),
            failing_since: row.get("failing_since"),
            disabled_at: row.get("disabled_at"),
            disabled_reason: row.get("disabled_reason"),
            tenant_paused: row.get("tenant_paused"),
            fleet_paused: row.get("fleet_paused"),
        })
    }
}
