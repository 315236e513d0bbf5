//! Attempts, with their requests rebuilt as they were sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use pombo_access::{Need, Principal, Problem};
use pombo_core::delivery::{Cause, Trigger};
use pombo_core::endpoint::Format;
use pombo_core::event::Event;
use pombo_core::profile::Profile;
use pombo_core::request::SignedRequest;
use pombo_core::{Invalid, TenantId, Time};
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
    /// Null if the event is erased, or the template made no body of it.
    pub request: Option<Request>,
}

/// A POST to an endpoint.
#[derive(Serialize, ToSchema)]
pub struct Request {
    /// Viewers get the query's values masked.
    pub url: String,
    /// The endpoint's own headers and its `Authorization` have the value `<hidden>`.
    pub headers: BTreeMap<String, String>,
    /// Exactly the text that the signature covers.
    pub body: String,
}

impl Request {
    pub(super) fn shown(url: String, request: &SignedRequest<'_>) -> Self {
        Self { url, headers: request.shown_headers(), body: String::from_utf8_lossy(&request.body).into() }
    }

    fn of_attempt(
        who: &Principal,
        tenant: &TenantId,
        event: &Event,
        attempt: &LoggedAttempt,
    ) -> Result<Self, Invalid> {
        let Revision { url, settings, profile } = &attempt.revision;
        let profile = Profile::new(&settings.profile, profile.clone())?;
        let format = Format::new(settings, Arc::new(profile))?;
        let request =
            SignedRequest::rebuild(&format, settings, tenant, event, attempt.at, &attempt.signature)?;
        Ok(Self::shown(shown_url(who, tenant, url), &request))
    }
}

impl Attempt {
    pub(super) fn new(
        who: &Principal,
        tenant: &TenantId,
        event: Option<&Event>,
        logged: LoggedAttempt,
    ) -> Self {
        let censor = Censor::new(who, tenant, &logged.revision.url, &logged.credentials);
        // The other errors are Pombo's own words, in which a mask would only give a short credential away.
        let quotes_receiver = matches!(logged.cause, Some(Cause::Redirect | Cause::Oauth));
        let shown_error =
            |error: String| if quotes_receiver { censor.shown(error.as_bytes(), false) } else { error };
        Self {
            request: event.and_then(|event| Request::of_attempt(who, tenant, event, &logged).ok()),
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
