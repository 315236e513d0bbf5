//! Remembers which tenant each application's id and uid stand for, so that a message takes no query to find out.
//!
//! Postgres has a version that rises after any tenant changes or any key is revoked. A process reads it once in each
//! [`LEASE`], and trusts what it learnt at the same version. A call to Svix's API that changes an application waits
//! that long before it answers, so no later call meets the old one. Pombo's own API does not wait.

use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::sync::Cache;
use pombo_access::{Authenticator, Caller, Credential, Principal, Problem, Token};
use pombo_store::Store;
use pombo_store::tenants::StoredTenant;

pub const LEASE: Duration = Duration::from_millis(200);
/// For a change whose process died before it raised the version.
const FORGET_AFTER: Duration = Duration::from_secs(60);
const TENANTS_BYTES: u64 = 32 << 20;
const KEYS: u64 = 1000;

pub struct Directory {
    store: Store,
    authenticator: Authenticator,
    started: Instant,
    /// By the number of the lease in which each was read.
    versions: moka::future::Cache<u128, i64>,
    tenants: Cache<String, (i64, Arc<StoredTenant>)>,
    keys: Cache<Token, (i64, Principal)>,
}

impl Directory {
    pub fn new(store: Store, authenticator: Authenticator) -> Self {
        let weigh = |_: &String, (_, tenant): &(i64, Arc<StoredTenant>)| {
            512 + tenant.metadata.as_ref().map_or(0, |metadata| metadata.as_str().len() as u32)
        };
        Self {
            store,
            authenticator,
            started: Instant::now(),
            versions: moka::future::Cache::builder().time_to_live(LEASE).build(),
            tenants: Cache::builder()
                .max_capacity(TENANTS_BYTES)
                .weigher(weigh)
                .time_to_live(FORGET_AFTER)
                .build(),
            keys: Cache::builder().max_capacity(KEYS).time_to_live(FORGET_AFTER).build(),
        }
    }

    pub async fn version(&self) -> Result<i64, Problem> {
        let lease = self.started.elapsed().as_nanos() / LEASE.as_nanos();
        if let Some(version) = self.versions.get(&lease).await {
            return Ok(version);
        }
        let reading = async { self.store.directory_version().await.map_err(Problem::from) };
        Box::pin(self.versions.try_get_with(lease, reading)).await.map_err(Arc::unwrap_or_clone)
    }

    /// The application that has this id or uid, if `who` can reach it. A name that is not in use is never remembered.
    pub async fn find(&self, who: &Principal, name: &str) -> Result<Option<Arc<StoredTenant>>, Problem> {
        let version = self.version().await?;
        let found = match self.tenants.get(name) {
            Some((read_at, tenant)) if read_at == version => Some(tenant),
            _ => Box::pin(self.look_up(name, version)).await?,
        };
        Ok(found.filter(|tenant| who.tenant.as_ref().is_none_or(|own| *own == tenant.id)))
    }

    async fn look_up(&self, name: &str, version: i64) -> Result<Option<Arc<StoredTenant>>, Problem> {
        let found = self.store.db().await?.tenant_named(name).await?.map(Arc::new);
        if let Some(tenant) = &found {
            self.tenants.insert(name.to_owned(), (version, tenant.clone()));
        }
        Ok(found)
    }

    /// Who is calling, for a call that changes nothing. A revoked key can pass for one more lease.
    pub async fn caller(&self, caller: Caller) -> Result<Principal, Problem> {
        let version = self.version().await?;
        if let Some((_, who)) = self.keys.get(&caller.token).filter(|(read_at, _)| *read_at == version) {
            return Ok(who);
        }
        let who = Box::pin(self.authenticator.authenticate(caller)).await?;
        // The others expire, or have a rate limit that `authenticate` keeps.
        if matches!(who.credential, Credential::AdminKey | Credential::Key { .. }) && who.tenant.is_none() {
            self.keys.insert(caller.token, (version, who.clone()));
        }
        Ok(who)
    }
}
