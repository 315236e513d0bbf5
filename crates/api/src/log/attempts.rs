//! Attempts, with their requests rebuilt as they were sent.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pombo_access::{Need, Principal, Problem};
use pombo_core::delivery::{Cause, Trigger};
use pombo_core::endpoint::{Format, Kind, Method, Settings};
use pombo_core::event::Event;
use pombo_core::profile::Profile;
use pombo_core::request::SignedRequest;
use pombo_core::tenant::Tenant;
use pombo_core::{Invalid, Stamp, TenantId, Time};
use pombo_store::log::{FailedAttempt, LoggedAttempt, Revision};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Api;
use crate::mask::{Censor, shown_url};
use crate::scope::find_endpoint;

/// One try at a delivery.
#[derive(Serialize, ToSchema)]
pub struct Attempt {
    /// From 1.
    pub number: i64,
    pub at: Time,
    pub trigger: Trigger,
    /// Null if there was no response.
    pub status_code: Option<i16>,
    /// Null on success.
    pub cause: Option<Cause>,
    /// The cause, in words that the receiver's owner can act on.
    pub error: Option<String>,
    pub duration_ms: i32,
    /// Bytes that are not UTF-8 are shown as U+FFFD.
    pub response_body: Option<String>,
    /// The response went on past the part that is kept.
    pub response_truncated: bool,
    /// Null if the event, or another of its batch, is erased, or the template made no body of it.
    pub request: Option<Request>,
}

/// What an endpoint is sent.
#[derive(Serialize, ToSchema)]
pub struct Request {
    pub kind: Kind,
    /// Null unless the kind is `http`.
    pub method: Option<Method>,
    /// Viewers get the query's values masked. Null for `pull`.
    pub url: Option<String>,
    /// The endpoint's own headers and its `Authorization` have the value `<hidden>`.
    pub headers: BTreeMap<String, String>,
    /// Exactly the text that the signature covers. That of a batch has all of its events.
    pub body: String,
}

impl Request {
    pub(super) fn shown(url: Option<String>, settings: &Settings, request: &SignedRequest<'_>) -> Self {
        Self {
            kind: settings.kind,
            method: (settings.kind == Kind::Http).then_some(settings.method),
            url,
            headers: request.shown_headers(),
            body: String::from_utf8_lossy(&request.body).into(),
        }
    }

    fn of_attempt(
        who: &Principal,
        tenant: &Tenant,
        events: &[(Stamp, Event)],
        attempt: &LoggedAttempt,
    ) -> Result<Self, Invalid> {
        let Revision { url, settings, profile } = &attempt.revision;
        let profile = Profile::new(&settings.profile, profile.clone())?;
        let format = Format::new(settings, Arc::new(profile))?;
        let pinned = settings.version.as_deref();
        let events: Vec<_> =
            events.iter().map(|(stamp, event)| tenant.versions.versioned(event, *stamp, pinned)).collect();
        let request =
            SignedRequest::rebuild(&format, settings, &tenant.id, &events, attempt.at, &attempt.signature)?;
        Ok(Self::shown(url.as_ref().map(|url| shown_url(who, &tenant.id, url)), settings, &request))
    }
}

impl Attempt {
    pub(super) fn new(
        who: &Principal,
        tenant: &TenantId,
        request: Option<Request>,
        logged: LoggedAttempt,
    ) -> Self {
        let censor = Censor::new(who, tenant, logged.revision.url.as_ref(), &logged.credentials);
        // The other errors are Pombo's own words, in which a mask would only give a short credential away.
        let quotes_receiver = matches!(logged.cause, Some(Cause::Redirect | Cause::Oauth));
        let shown_error =
            |error: String| if quotes_receiver { censor.shown(error.as_bytes(), false) } else { error };
        Self {
            request,
            number: logged.number,
            at: logged.at,
            trigger: logged.trigger,
            status_code: logged.status_code,
            cause: logged.cause,
            error: logged.error.map(shown_error),
            duration_ms: logged.duration_ms,
            response_body: logged.response.map(|bytes| censor.shown(&bytes, logged.truncated)),
            response_truncated: logged.truncated,
        }
    }
}

impl Api {
    /// `own` is the delivery's event, unless that is erased.
    pub(super) async fn show_attempts(
        &self,
        who: &Principal,
        tenant: &Tenant,
        own: Option<(Stamp, Event)>,
        attempts: Vec<LoggedAttempt>,
    ) -> Result<Vec<Attempt>, Problem> {
        let mut shown = Vec::with_capacity(attempts.len());
        for attempt in attempts {
            let batch;
            let events = match (&attempt.batch, attempt.revision.settings.batch) {
                (Some(stamps), _) => {
                    batch = self.whole_batch(&tenant.id, stamps).await?;
                    batch.as_slice()
                }
                (None, Some(_)) => &[],
                (None, None) => own.as_slice(),
            };
            let request =
                (!events.is_empty()).then(|| Request::of_attempt(who, tenant, events, &attempt).ok());
            shown.push(Attempt::new(who, &tenant.id, request.flatten(), attempt));
        }
        Ok(shown)
    }

    /// The events with these stamps, in their order. Empty if any of them is gone.
    async fn whole_batch(&self, tenant: &TenantId, stamps: &[Stamp]) -> Result<Vec<(Stamp, Event)>, Problem> {
        let keys: Vec<_> = stamps.iter().map(|stamp| (tenant.clone(), *stamp)).collect();
        let stored = self.store.db().await?.load_events(&keys).await?;
        let mut found = HashMap::new();
        for each in stored {
            found.insert(each.header.stamp, self.packs.event(each).await?);
        }
        let in_order = stamps.iter().map(|stamp| Some((*stamp, found.remove(stamp)??)));
        Ok(in_order.collect::<Option<_>>().unwrap_or_default())
    }

    /// The endpoint's latest failed attempt, which explains its trouble.
    pub async fn latest_failure(
        &self,
        who: &Principal,
        tenant: &TenantId,
        endpoint: &str,
    ) -> Result<Option<FailedAttempt>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let mut db = self.store.snapshot().await?;
        let key = find_endpoint(&mut db, tenant, endpoint).await?.key;
        let failure = db.latest_failure(key).await?;
        db.commit().await?;
        Ok(failure)
    }
}
