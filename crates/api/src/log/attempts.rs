//! Attempts, with their requests rebuilt as they were sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use pombo_access::{Need, Principal, Problem};
use pombo_core::delivery::{Cause, Trigger};
use pombo_core::endpoint::{Format, Settings};
use pombo_core::event::Event;
use pombo_core::profile::Profile;
use pombo_core::{Invalid, TenantId, Time};
use pombo_store::log::{FailedAttempt, LoggedAttempt, Revision};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Api;
use crate::mask::{Censor, shown_url};
use crate::scope::find_endpoint;

/// Stands for the value of a header that is a credential.
const HIDDEN: &str = "<hidden>";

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

/// What a request is made from.
#[derive(Clone, Copy)]
pub(super) struct Payload<'a> {
    pub tenant: &'a TenantId,
    pub event: &'a Event,
}

impl Payload<'_> {
    /// The headers of a request that was signed at `at`.
    pub fn headers(
        self,
        profile: &Profile,
        settings: &Settings,
        at: Time,
        signature: &str,
    ) -> BTreeMap<String, String> {
        let own_names = &settings.header_names;
        let own = own_names.iter().map(|name| (spelling_on_the_wire(name, profile), HIDDEN.to_owned()));
        (profile.header_values(own_names, self.tenant, self.event, at.unix_seconds(), signature))
            .map(|(header, value)| {
                (header.spelling.clone(), String::from_utf8_lossy(value.as_bytes()).into())
            })
            .chain(own)
            .collect()
    }

    fn rebuild(self, who: &Principal, attempt: &LoggedAttempt) -> Result<Request, Invalid> {
        let Revision { url, settings, profile } = &attempt.revision;
        let format = Format::new(settings, Arc::new(Profile::new(&settings.profile, profile.clone())?))?;
        Ok(Request {
            url: shown_url(who, self.tenant, url),
            headers: self.headers(&format.profile, settings, attempt.at, &attempt.signature),
            body: format.body(self.tenant, self.event)?.into_string(),
        })
    }
}

/// Release 0.1.0, whose definitions have no `accept`, sent an endpoint's own names in title case.
fn spelling_on_the_wire(name: &str, profile: &Profile) -> String {
    if profile.definition.accept.is_some() {
        return name.to_owned();
    }
    let capitalised = |word: &str| word[..1].to_ascii_uppercase() + &word[1..].to_ascii_lowercase();
    name.split_inclusive('-').map(capitalised).collect()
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
            request: event.and_then(|event| Payload { tenant, event }.rebuild(who, &logged).ok()),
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
    /// What explains an endpoint's trouble.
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
