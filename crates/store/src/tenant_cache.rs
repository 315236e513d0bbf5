//! A cache of tenants. A caller names the oldest version that it will accept.
//!
//! Nothing invalidates the cache. Every change raises the tenant's version, the statements that accept and lease
//! deliveries report the current version, and a caller that has seen a newer one asks for at least that.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::Mutex;
use pombo_core::endpoint::Endpoint;
use pombo_core::profile::Profiles;
use pombo_core::tenant::{Plan, Tenant};
use pombo_core::versions::History;
use pombo_core::{EndpointKey, Stamp, TenantId};
use pombo_tasks::Shares;
use tokio_postgres::Row;

use crate::endpoint_rows::{ENDPOINT_COLUMNS, REVISION_COLUMNS};
use crate::functions::with_schema;
use crate::param::column;
use crate::{Db, Result, Store};

const CAPACITY_BYTES: usize = 96 << 20;
const TENANT_BYTES: usize = 512;
/// An endpoint takes about this, and three times what is stored of it: once as text, and twice compiled.
const ENDPOINT_BYTES: usize = 1536;
/// To compile more than this in one go would hold up the runtime's other tasks.
const INLINE_BYTES: usize = 64 << 10;
/// A tenant with more settings than this to read is loaded alone, since other tenants should not wait that long.
const LARGE_BYTES: i64 = 128 << 10;

#[derive(Clone)]
pub struct TenantCache {
    store: Store,
    profiles: Profiles,
    tenants: Cache<TenantId, Arc<Entry>>,
    /// One load of a tenant at a time. Whoever waited for it then finds the result in the cache.
    loads: Arc<Shares<TenantId>>,
    large_loads: Arc<Shares<TenantId>>,
    /// The versions of payloads, with the stamp of their latest change.
    versions: Arc<Mutex<(Stamp, Arc<History>)>>,
}

struct Entry {
    tenant: Arc<Tenant>,
    /// A summary for each of the tenant's usable endpoints, in their order.
    rows: Vec<RowSummary>,
}

#[derive(Clone, Copy)]
struct RowSummary {
    /// A hash of all that the endpoint was made from. While that stays the same, the endpoint is not read again.
    fingerprint: i64,
    bytes: usize,
}

impl Entry {
    /// A tenant that outweighed the whole cache would never be in it, and be loaded for every event.
    fn weight(&self) -> u32 {
        let endpoints: usize = self.rows.iter().map(|row| ENDPOINT_BYTES + 3 * row.bytes).sum();
        (TENANT_BYTES + endpoints).min(CAPACITY_BYTES * 2 / 3) as u32
    }
}

impl TenantCache {
    pub fn new(store: Store, profiles: Profiles) -> Self {
        let tenants = Cache::builder()
            .max_capacity(CAPACITY_BYTES as u64)
            .weigher(|_, entry: &Arc<Entry>| entry.weight())
            // The default policy may refuse a new entry, which would then be loaded again and again.
            .eviction_policy(EvictionPolicy::lru())
            .build();
        Self {
            store,
            profiles,
            tenants,
            loads: Arc::new(Shares::new(1)),
            large_loads: Arc::new(Shares::new(1)),
            versions: Arc::new(Mutex::new((Stamp::MIN, Arc::default()))),
        }
    }

    /// The same cache, for a caller whose loads are to use another pool.
    pub fn loading_from(&self, store: Store) -> Self {
        Self { store, ..self.clone() }
    }

    /// The tenant at `version` or later. A tenant that was never registered has no endpoints.
    pub async fn tenant(&self, id: &TenantId, version: i64) -> Result<Arc<Tenant>> {
        match self.cached(id, version) {
            Some(tenant) => Ok(tenant),
            None => Ok(Box::pin(self.tenants(&[(id, version)])).await?[id].clone()),
        }
    }

    /// The tenant as it is stored now.
    pub async fn current(&self, id: &TenantId) -> Result<Arc<Tenant>> {
        Ok(self.current_tenants(&[id]).await?[id].clone())
    }

    pub async fn current_tenants(&self, ids: &[&TenantId]) -> Result<HashMap<TenantId, Arc<Tenant>>> {
        let sql = with_schema(
            "SELECT wanted.id, v.version FROM unnest($1) wanted (id), functions.tenant_version(tenant => wanted.id) v",
        );
        let rows = self.store.db().await?.all(&sql, &[&ids]).await?;
        let versions: Vec<(TenantId, i64)> = column(&rows, |row| (row.get(0), row.get(1)));
        self.tenants(&column(&versions, |(id, version)| (id, *version))).await
    }

    /// Many tenants, each at the highest version given for it or later.
    pub async fn tenants(&self, wanted: &[(&TenantId, i64)]) -> Result<HashMap<TenantId, Arc<Tenant>>> {
        let (mut found, large) = self.load_small(wanted).await?;
        for (id, version) in large {
            let _turn = self.large_loads.take(id, 1).await;
            found.insert(id.clone(), self.load_large(id, version).await?);
        }
        Ok(found)
    }

    /// Like [`Self::tenants`], for work that tenants share. A tenant that would take long to load is left out, and is
    /// loaded in the background.
    pub async fn tenants_unless_large(
        &self,
        wanted: &[(&TenantId, i64)],
    ) -> Result<HashMap<TenantId, Arc<Tenant>>> {
        let (found, large) = self.load_small(wanted).await?;
        for (id, version) in large {
            let Some(turn) = self.large_loads.try_take(id, 1) else { continue };
            let tenant_cache = self.clone();
            let id = id.clone();
            tokio::spawn(async move {
                if let Err(error) = tenant_cache.load_large(&id, version).await {
                    tracing::warn!(%error, tenant = %id, "could not load a tenant");
                }
                drop(turn);
            });
        }
        Ok(found)
    }

    /// The tenant at `version` or later, if that takes no query.
    pub fn cached(&self, id: &TenantId, version: i64) -> Option<Arc<Tenant>> {
        self.tenants.get(id).map(|entry| entry.tenant.clone()).filter(|tenant| tenant.version >= version)
    }

    /// The tenants that are cached, and those of `wanted` that are not.
    fn look_up<'a>(
        &self,
        wanted: impl IntoIterator<Item = (&'a TenantId, i64)>,
    ) -> (Vec<Arc<Tenant>>, Vec<(&'a TenantId, i64)>) {
        let mut found = Vec::new();
        let mut missing = Vec::new();
        for (id, version) in wanted {
            match self.cached(id, version) {
                Some(tenant) => found.push(tenant),
                None => missing.push((id, version)),
            }
        }
        (found, missing)
    }

    /// Loads the tenants with at most one query. Also returns those of `wanted` that are too large for that query.
    async fn load_small<'a>(
        &self,
        wanted: &[(&'a TenantId, i64)],
    ) -> Result<(HashMap<TenantId, Arc<Tenant>>, Vec<(&'a TenantId, i64)>)> {
        let mut highest = BTreeMap::new();
        for &(id, version) in wanted {
            let so_far = highest.entry(id).or_default();
            *so_far = version.max(*so_far);
        }
        let (mut found, missing) = self.look_up(highest);
        // In the order of the ids, so that two callers never wait for each other.
        let mut turns = Vec::new();
        for (id, _) in &missing {
            turns.push(self.loads.take(id, 1).await);
        }
        let (loaded_meanwhile, mut missing) = self.look_up(missing);
        found.extend(loaded_meanwhile);
        if !missing.is_empty() {
            found.extend(self.load(&column(&missing, |(id, _)| *id), LARGE_BYTES).await?);
        }
        let found: HashMap<_, _> = found.into_iter().map(|tenant| (tenant.id.clone(), tenant)).collect();
        missing.retain(|(id, _)| !found.contains_key(*id));
        Ok((found, missing))
    }

    /// The caller has the tenant's turn in `large_loads`.
    async fn load_large(&self, id: &TenantId, version: i64) -> Result<Arc<Tenant>> {
        match self.cached(id, version) {
            Some(tenant) => Ok(tenant),
            None => Ok(self.load(&[id], i64::MAX).await?.remove(0)),
        }
    }

    /// One statement, so that a version and the endpoints at that version are read together. Leaves out a tenant
    /// whose changed endpoints have more than `most_bytes` of settings.
    async fn load(&self, ids: &[&TenantId], most_bytes: i64) -> Result<Vec<Arc<Tenant>>> {
        let earlier: Vec<_> = ids.iter().filter_map(|id| self.tenants.get(*id)).collect();
        let known: HashMap<i64, (&Arc<Endpoint>, RowSummary)> = (earlier.iter())
            .flat_map(|entry| entry.tenant.endpoints.iter().zip(&entry.rows))
            .map(|(endpoint, row)| (row.fingerprint, (endpoint, *row)))
            .collect();
        let sql = format!(
            "SELECT * FROM (
             SELECT wanted.id AS name, v.version,
                    (SELECT paused FROM fleet) OR t.paused IS TRUE AS tenant_paused, t.event_types AS plan,
                    (SELECT max(since) FROM event_type_versions) AS versions_changed,
                    fingerprint, {ENDPOINT_COLUMNS}, {REVISION_COLUMNS},
                    coalesce(sum(octet_length(r.settings)) OVER (PARTITION BY wanted.id), 0) AS new_bytes
             FROM unnest($1) wanted (id)
             CROSS JOIN LATERAL (SELECT * FROM functions.tenant_version(tenant => wanted.id) LIMIT 1) v
             LEFT JOIN tenants t ON t.id = wanted.id
             LEFT JOIN endpoints e ON e.tenant = t.id AND e.deleted_at IS NULL
             CROSS JOIN hashtextextended(ROW({ENDPOINT_COLUMNS})::text, 0) fingerprint
             LEFT JOIN endpoint_revisions r
                    ON (r.endpoint, r.revision) = (e.key, e.revision) AND fingerprint <> ALL ($2)
             ) found WHERE new_bytes <= $3 ORDER BY name, key"
        );
        let mut db = self.store.db().await?;
        let rows = db.all(&with_schema(&sql), &[&ids, &Vec::from_iter(known.keys()), &most_bytes]).await?;
        let versions =
            self.versions(&mut db, rows.first().and_then(|row| row.get("versions_changed"))).await?;
        let build = || {
            let of_each_tenant = rows.chunk_by(|a, b| a.get::<_, &str>("name") == b.get::<_, &str>("name"));
            of_each_tenant.map(|rows| self.keep(self.entry(&db, rows, &known, versions.clone()))).collect()
        };
        let new_bytes: usize = rows.iter().filter_map(stored_bytes).sum();
        Ok(pombo_tasks::set_aside_if(new_bytes > INLINE_BYTES, build))
    }

    /// The versions of payloads, as of the change at `changed` or later.
    async fn versions(&self, db: &mut Db, changed: Option<Stamp>) -> Result<Arc<History>> {
        let (known, versions) = self.versions.lock().clone();
        if changed <= Some(known) {
            return Ok(versions);
        }
        let (newest, history) = db.version_history().await?;
        let history = Arc::new(history);
        *self.versions.lock() = (newest, history.clone());
        Ok(history)
    }

    fn entry(
        &self,
        db: &Db,
        rows: &[Row],
        known: &HashMap<i64, (&Arc<Endpoint>, RowSummary)>,
        versions: Arc<History>,
    ) -> Entry {
        let id: TenantId = rows[0].get("name");
        let mut endpoints = Vec::new();
        let mut summaries = Vec::new();
        let mut unusable = Vec::new();
        for row in rows {
            let Some(key) = row.get::<_, Option<EndpointKey>>("key") else { continue };
            let fingerprint = row.get("fingerprint");
            if let Some((endpoint, summary)) = known.get(&fingerprint) {
                endpoints.push(Arc::clone(endpoint));
                summaries.push(*summary);
                continue;
            }
            match db.record(row).and_then(|record| Ok(Endpoint::new(record, &self.profiles)?)) {
                Ok(endpoint) => {
                    endpoints.push(Arc::new(endpoint));
                    summaries.push(RowSummary { fingerprint, bytes: stored_bytes(row).unwrap_or(0) });
                }
                Err(error) => {
                    let endpoint: &str = row.get("id");
                    tracing::error!(%error, tenant = %id, endpoint, "could not load an endpoint; its deliveries wait");
                    unusable.push(key);
                }
            }
        }
        let patterns: Option<Vec<String>> = rows[0].get("plan");
        let plan = Plan::new(patterns.as_deref()).expect("a plan is checked before it is stored");
        let tenant = Tenant::new(
            id,
            rows[0].get("version"),
            rows[0].get("tenant_paused"),
            plan,
            endpoints,
            unusable,
            versions,
        );
        Entry { tenant: Arc::new(tenant), rows: summaries }
    }

    fn keep(&self, entry: Entry) -> Arc<Tenant> {
        let tenant = entry.tenant.clone();
        self.tenants.insert(tenant.id.clone(), Arc::new(entry));
        tenant
    }
}

/// The size of an endpoint's row. `None` if its revision was not read.
fn stored_bytes(row: &Row) -> Option<usize> {
    let length = |name| row.get::<_, Option<&[u8]>>(name).map(<[u8]>::len);
    Some(length("settings")? + length("url")? + length("credentials").unwrap_or(0))
}
