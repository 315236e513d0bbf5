//! A cache of tenants that is checked on each use.
//!
//! Nothing invalidates it. Every change raises the tenant's version, the statements that accept and lease
//! deliveries report the current version, and a caller that has seen a newer one asks for at least that.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use moka::sync::Cache;
use pombo_core::catalogue::{Catalogue, Schema};
use pombo_core::endpoint::{Condition, Endpoint, Record};
use pombo_core::profile::Profiles;
use pombo_core::tenant::Tenant;
use pombo_core::{Invalid, TenantId, json};
use tokio_postgres::Row;

use crate::{Db, Error, Result, Store};

/// Tenants and endpoints together. An endpoint takes about 2 KiB.
const CAPACITY: u64 = 50_000;

/// What [`Db::record`] reads, from `endpoints e` joined to its current `endpoint_revisions r`.
pub(crate) const RECORD_COLUMNS: &str = "e.key, e.tenant, e.id, e.revision, e.credentials, e.paused, \
    e.disabled_at, e.circuit_opened_at, e.held_until, e.new_secret_last, r.url, r.settings";

#[derive(Clone)]
pub struct Directory {
    store: Store,
    profiles: Profiles,
    tenants: Cache<TenantId, Arc<Tenant>>,
}

impl Directory {
    pub fn new(store: Store, profiles: Profiles) -> Self {
        let weigh = |_: &TenantId, tenant: &Arc<Tenant>| 1 + tenant.endpoints.len() as u32;
        Self { store, profiles, tenants: Cache::builder().max_capacity(CAPACITY).weigher(weigh).build() }
    }

    /// The tenant at `version` or later. One that was never registered has no endpoints.
    pub async fn tenant(&self, id: &TenantId, version: i64) -> Result<Arc<Tenant>> {
        match self.cached(id, version) {
            Some(tenant) => Ok(tenant),
            None => Box::pin(self.load(&[id])).await?.remove(0),
        }
    }

    /// The tenant as it is stored now.
    pub async fn current(&self, id: &TenantId) -> Result<Arc<Tenant>> {
        self.tenant(id, i64::MAX).await
    }

    /// Many tenants, each at the highest version given for it or later, for at most one query. One that this process
    /// cannot use, for want of a profile or a key, is left out, so that it holds up no other.
    pub async fn tenants(&self, wanted: &[(&TenantId, i64)]) -> Result<HashMap<TenantId, Arc<Tenant>>> {
        let mut highest = BTreeMap::new();
        for &(id, version) in wanted {
            let so_far = highest.entry(id).or_default();
            *so_far = version.max(*so_far);
        }
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for (id, version) in highest {
            match self.cached(id, version) {
                Some(tenant) => found.push(tenant),
                None => missing.push(id),
            }
        }
        if !missing.is_empty() {
            let report = |error: &Error| tracing::error!(%error, "could not load a tenant");
            found
                .extend(self.load(&missing).await?.into_iter().flat_map(|loaded| loaded.inspect_err(report)));
        }
        Ok(found.into_iter().map(|tenant| (tenant.id.clone(), tenant)).collect())
    }

    /// The tenant at `version` or later, if that takes no query.
    pub fn cached(&self, id: &TenantId, version: i64) -> Option<Arc<Tenant>> {
        self.tenants.get(id).filter(|tenant| tenant.version >= version)
    }

    /// One statement, so that a version and the endpoints at that version are read together.
    async fn load(&self, ids: &[&TenantId]) -> Result<Vec<Result<Arc<Tenant>>>> {
        let sql = format!(
            "SELECT wanted.id AS name, f.version + coalesce(t.version, 0) AS version,
                    f.paused OR t.paused IS TRUE AS tenant_paused, {RECORD_COLUMNS}
             FROM unnest($1) wanted (id)
             JOIN fleet f ON f.singleton
             LEFT JOIN tenants t ON t.id = wanted.id
             LEFT JOIN endpoints e ON e.tenant = t.id AND e.deleted_at IS NULL
             LEFT JOIN endpoint_revisions r ON (r.endpoint, r.revision) = (e.key, e.revision)
             ORDER BY 1, e.key"
        );
        let mut db = self.store.db().await?;
        let rows = db.all(&sql, &[&ids]).await?;
        let tenant = |rows: &[Row]| {
            let endpoints = (rows.iter().filter(|row| row.get::<_, Option<i64>>("key").is_some()))
                .map(|row| Ok(Arc::new(Endpoint::new(db.record(row)?, &self.profiles)?)))
                .collect::<Result<_>>()?;
            let first = &rows[0];
            let (id, version, paused) = (first.get("name"), first.get("version"), first.get("tenant_paused"));
            Ok(self.keep_newest(Tenant { id, version, paused, endpoints }))
        };
        Ok(rows.chunk_by(|a, b| a.get::<_, &str>("name") == b.get::<_, &str>("name")).map(tenant).collect())
    }

    fn keep_newest(&self, loaded: Tenant) -> Arc<Tenant> {
        let (id, version) = (loaded.id.clone(), loaded.version);
        self.tenants
            .entry(id)
            .or_insert_with_if(|| Arc::new(loaded), |kept| kept.version < version)
            .into_value()
    }
}

impl Db {
    pub(crate) fn record(&self, row: &Row) -> Result<Record> {
        let tenant: TenantId = row.get("tenant");
        let credentials =
            row.get::<_, Option<&[u8]>>("credentials").map(|sealed| self.vault.open(&tenant, sealed));
        Ok(Record {
            key: row.get("key"),
            id: row.get("id"),
            revision: row.get("revision"),
            url: self.vault.open(&tenant, row.get("url"))?,
            settings: json::decode(row.get("settings"))?,
            credentials: credentials.transpose()?.unwrap_or_default(),
            condition: Condition {
                paused: row.get("paused"),
                disabled: row.get::<_, Option<pombo_core::Time>>("disabled_at").is_some(),
                circuit_opened_at: row.get("circuit_opened_at"),
                held_until: row.get("held_until"),
                new_secret_last: row.get("new_secret_last"),
            },
            tenant,
        })
    }

    /// Creates the tenant if it is new, raises its version and locks it until the transaction ends. Every change to
    /// a tenant or its endpoints starts here.
    pub async fn touch_tenant(&mut self, tenant: &TenantId) -> Result<()> {
        let sql = "INSERT INTO tenants (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET version = tenants.version + 1";
        self.execute(sql, &[tenant]).await.map(drop)
    }

    /// The same for what every tenant depends on: the fleet's pause, and the schemas of event types.
    pub async fn touch_fleet(&mut self) -> Result<()> {
        self.execute("UPDATE fleet SET version = version + 1", &[]).await.map(drop)
    }

    /// The schemas, and the fleet's version at which they were read.
    pub async fn catalogue(&mut self) -> Result<(i64, Catalogue)> {
        let sql =
            "SELECT f.version, t.name, t.schema FROM fleet f LEFT JOIN event_types t ON t.schema IS NOT NULL";
        let rows = self.all(sql, &[]).await?;
        let schemas =
            (rows.iter().filter_map(|row| Some((row.get::<_, Option<String>>("name")?, row.get("schema")))))
                .map(|(name, schema)| Ok((name, Schema::compile(&schema)?)))
                .collect::<Result<_, Invalid>>()?;
        Ok((rows[0].get("version"), Catalogue(schemas)))
    }
}
