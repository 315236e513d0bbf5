//! The transaction in which a tenant, or the fleet, is changed.

use std::ops::{Deref, DerefMut};

use pombo_access::{Need, Principal, Problem};
use pombo_core::TenantId;
use pombo_store::Db;

use crate::Api;
use crate::scope::check_not_purging;
use crate::turns::Turn;

/// The key under which changes to the fleet take turns. No tenant has an empty id.
const FLEET: &str = "";

/// A transaction in which the tenant exists, is locked, and has its next version.
pub(crate) struct Change {
    db: Db,
    turn: Turn,
}

impl Api {
    /// Checks the permission, waits for the tenant's turn, and locks the tenant. `None` is the fleet.
    pub(crate) async fn begin_change<'a>(
        &self,
        who: &Principal,
        need: Need,
        tenant: impl Into<Option<&'a TenantId>>,
    ) -> Result<Change, Problem> {
        let tenant = tenant.into();
        who.require(need, tenant)?;
        let turn = self.turns.take(tenant.map_or(FLEET, TenantId::as_str)).await?;
        let mut db = self.store.begin().await?;
        match tenant {
            Some(tenant) => {
                db.touch_tenant(tenant).await?;
                check_not_purging(&mut db, tenant).await?;
            }
            None => db.touch_fleet().await?,
        }
        Ok(Change { db, turn })
    }
}

impl Change {
    pub async fn commit(self) -> Result<(), Problem> {
        self.commit_and_keep_turn().await.map(drop)
    }

    pub async fn commit_and_keep_turn(self) -> Result<Turn, Problem> {
        self.db.commit().await?;
        Ok(self.turn)
    }
}

impl Deref for Change {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}

impl DerefMut for Change {
    fn deref_mut(&mut self) -> &mut Db {
        &mut self.db
    }
}
