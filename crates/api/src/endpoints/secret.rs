//! An endpoint's signing secret, and its rotation.

use std::collections::BTreeMap;
use std::time::Duration;

use pombo_access::{Code, Need, Principal, Problem};
use pombo_core::endpoint::{Credentials, PreviousSecret, Record};
use pombo_core::{Invalid, Json, TenantId, Time, vault};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::report::notify;
use crate::Api;
use crate::audit::audit;
use crate::scope::find_endpoint;

const DEFAULT_OVERLAP_SECONDS: u32 = 24 * 3600;
const MAX_OLD_SECRETS: usize = 10;
const MAX_OVERLAP_SECONDS: u32 = 30 * 24 * 3600;

#[derive(Serialize, ToSchema)]
pub struct EndpointSecret {
    pub secret: String,
    /// All that the receiver needs, where the secret is an Ed25519 key.
    pub public_key: Option<String>,
    /// Until when the secret before this one signs too.
    pub previous_secret_until: Option<Time>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// How long the old secret signs too.
    #[schema(maximum = 2_592_000, default = 86_400)]
    pub overlap_seconds: Option<u32>,
    /// Left out, a new one is made.
    pub secret: Option<String>,
    /// Allows a rotation during an overlap, where the profile's receivers read every signature.
    #[serde(skip)]
    pub may_add_to_overlap: bool,
}

impl Api {
    pub async fn reveal_endpoint_secret(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<EndpointSecret, Problem> {
        who.require(Need::Manage, Some(tenant))?;
        let mut db = self.store.db().await?;
        let record = find_endpoint(&mut db, tenant, id).await?;
        audit(&mut db, who, Some(tenant), "endpoint.secret_revealed", Some(id), None).await?;
        Ok(self.secret_of(record))
    }

    pub async fn rotate_secret(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
        rotation: Rotation,
    ) -> Result<EndpointSecret, Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let overlap = rotation.overlap_seconds.unwrap_or(DEFAULT_OVERLAP_SECONDS);
        if overlap > MAX_OVERLAP_SECONDS {
            let message = format!("must be at most {MAX_OVERLAP_SECONDS}, which is 30 days");
            return Err(Invalid::new("overlap_seconds", message).into());
        }
        let old = find_endpoint(&mut db, tenant, id).await?;
        let may_add = rotation.may_add_to_overlap
            && !self.profiles.get(&old.settings.profile)?.scheme().favours_the_last_key();
        // Otherwise two secrets sign at most, and nothing tells which of the present two the receiver has.
        if let Some(running) = old.credentials.overlap(Time::now()).filter(|_| overlap > 0 && !may_add) {
            let message = format!(
                "the last rotation's overlap runs until {}; end it first, once the receiver has the current secret",
                running.until
            );
            return Err(Problem::of(Code::OverlapRunning, message));
        }
        let until = Time::now() + Duration::from_secs(overlap.into());

        let mut new = old.clone();
        new.credentials.secret = rotation.secret.map_or_else(|| self.new_secret_like(&old), Ok)?;
        let mut old_secrets = if overlap > 0 { old_secrets(&old.credentials, until)? } else { Vec::new() };
        new.credentials.previous_secret = old_secrets.pop();
        new.credentials.earlier_secrets = old_secrets;
        new.condition.new_secret_last = false;
        self.check_endpoint(Some(&old), &new)?;

        db.update_endpoint(&old, &new).await?;
        let detail = Json::of(&BTreeMap::from([("overlap_seconds", overlap)]));
        audit(&mut db, who, Some(tenant), "endpoint.secret_rotated", Some(id), Some(detail)).await?;
        notify(&mut db, who, &new, "updated", &["secret".to_owned()]).await?;
        db.commit().await?;
        Ok(self.secret_of(new))
    }

    /// Forgets the previous secret. Succeeds also if there is none.
    pub async fn end_overlap(&self, who: &Principal, tenant: &TenantId, id: &str) -> Result<(), Problem> {
        let mut db = self.begin_change(who, Need::Manage, tenant).await?;
        let old = find_endpoint(&mut db, tenant, id).await?;
        let mut new = old.clone();
        if new.credentials.end_overlap() {
            db.update_endpoint(&old, &new).await?;
            audit(&mut db, who, Some(tenant), "endpoint.overlap_ended", Some(id), None).await?;
        }
        db.commit().await
    }

    /// An Ed25519 key is followed by another, also where the profile would make a shared secret.
    fn new_secret_like(&self, record: &Record) -> Result<String, Invalid> {
        Ok(match self.public_key(record) {
            Some(_) => format!("whsk_{}", vault::random_key()),
            None => self.profiles.get(&record.settings.profile)?.new_secret(),
        })
    }

    fn secret_of(&self, record: Record) -> EndpointSecret {
        EndpointSecret {
            public_key: self.public_key(&record),
            previous_secret_until: record.credentials.overlap(Time::now()).map(|previous| previous.until),
            secret: record.credentials.secret,
        }
    }
}

/// The secrets that go on signing once the current one is replaced and lasts `until` then, with the longest-lived last.
fn old_secrets(credentials: &Credentials, until: Time) -> Result<Vec<PreviousSecret>, Problem> {
    let mut secrets = credentials.earlier_secrets.clone();
    secrets.extend(credentials.previous_secret.clone());
    secrets.retain(|old| old.until > Time::now());
    if secrets.len() >= MAX_OLD_SECRETS {
        let detail = format!(
            "{MAX_OLD_SECRETS} old secrets sign already; the first of them stops at {}",
            secrets[0].until
        );
        return Err(Problem::of(Code::LimitReached, detail));
    }
    secrets.push(PreviousSecret { secret: credentials.secret.clone(), until });
    secrets.sort_by_key(|old| old.until);
    Ok(secrets)
}
