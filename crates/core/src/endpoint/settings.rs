//! What a customer says about an endpoint: the part that may be shown, and the part that is sealed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::chat::ChatFormat;
use super::kind::{Batching, Encoding, Kind, Method};
use crate::mask::{Secret, header_secrets, signing_secrets};
use crate::{Json, Time};

/// Stored in clear with each revision of the endpoint.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub kind: Kind,
    pub profile: String,
    /// The version of the payloads that it is pinned to. `None` if it is from before the first.
    pub version: Option<String>,
    /// A second id, by which Svix's API finds the endpoint.
    pub uid: Option<String>,
    pub description: String,
    pub metadata: Option<Json>,
    pub event_types: Option<Vec<String>>,
    pub channels: Option<Vec<String>>,
    pub filter: Option<Json>,
    pub template: Option<Json>,
    pub method: Method,
    pub encoding: Encoding,
    pub format: Option<ChatFormat>,
    pub batch: Option<Batching>,
    pub redirect_is_success: bool,
    pub exchange: Option<String>,
    /// A template, as plain text.
    pub routing_key: Option<String>,
    /// Requests a second, across the fleet.
    pub rate_limit: Option<f64>,
    pub max_in_flight: Option<u32>,
    pub ordered: bool,
    /// PEM certificates that are trusted for this endpoint, beside the system's.
    pub ca_certificate: Option<String>,
    /// The names from [`Credentials::header_names`], which the log shows without their values.
    pub header_names: Vec<String>,
}

impl Settings {
    /// Whether every delivery waits in Postgres, to be claimed under the endpoint's lock.
    pub fn is_paced(&self) -> bool {
        self.kind == Kind::Pull || self.batch.is_some() || self.ordered || self.has_limits()
    }

    pub fn has_limits(&self) -> bool {
        self.rate().is_some() || self.max_in_flight.is_some()
    }

    /// The most requests a second: the endpoint's own limit, or else that of its chat service.
    pub fn rate(&self) -> Option<f64> {
        self.rate_limit.or(self.format.map(ChatFormat::rate_limit))
    }
}

/// Stored sealed, and only in their current form. There is no `Debug`, so they cannot reach a log.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Credentials {
    pub secret: String,
    pub previous_secret: Option<PreviousSecret>,
    /// Further old secrets, none of which lasts longer than `previous_secret`. Only Svix's API rotates like that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_secrets: Vec<PreviousSecret>,
    pub headers: BTreeMap<String, String>,
    /// The names of the headers whose values are no secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shown_headers: Vec<String>,
    /// The `user:password` that the URL was given with, decoded.
    pub basic: Option<String>,
    pub oauth2: Option<OAuth2>,
    pub client_certificate: Option<ClientCertificate>,
    pub aws: Option<AwsKey>,
    /// No credential, but personal, and so sealed and wiped with them.
    pub alert_emails: Vec<String>,
}

impl Credentials {
    /// Every header that these credentials add to a request.
    pub fn header_names(&self, kind: Kind) -> Vec<String> {
        let logs_in = self.basic.is_some() || self.oauth2.is_some();
        let authorization = (logs_in && kind == Kind::Http).then(|| "Authorization".to_owned());
        self.headers.keys().cloned().chain(authorization).collect()
    }

    /// All that a receiver may know and repeat, and that the log must not show.
    pub fn secrets(&self) -> Vec<Secret<'_>> {
        let mut secrets = signing_secrets(self.secret.as_bytes());
        for previous in self.previous_secret.iter().chain(&self.earlier_secrets) {
            secrets.extend(signing_secrets(previous.secret.as_bytes()));
        }
        for (name, value) in &self.headers {
            if !["Content-Type", "Accept"].iter().any(|media_type| name.eq_ignore_ascii_case(media_type)) {
                secrets.extend(header_secrets(value.as_bytes()));
            }
        }
        let basic = self.basic.iter().flat_map(|pair| pair.splitn(2, ':').chain([pair.as_str()]));
        let client_secret = self.oauth2.iter().map(|grant| grant.client_secret.as_str());
        let aws_secret = self.aws.iter().map(|key| key.secret_access_key.as_str());
        secrets.extend(basic.chain(client_secret).chain(aws_secret).map(|secret| secret.as_bytes().into()));
        secrets.retain(|secret| !secret.is_empty());
        secrets
    }

    /// Forgets every secret but the current one. Returns whether there was any.
    pub fn end_overlap(&mut self) -> bool {
        self.earlier_secrets.clear();
        self.previous_secret.take().is_some()
    }

    /// The old secret, while a rotation's overlap lasts.
    pub fn overlap(&self, now: Time) -> Option<&PreviousSecret> {
        self.previous_secret.as_ref().filter(|previous| previous.until > now)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PreviousSecret {
    pub secret: String,
    pub until: Time,
}

/// The OAuth2 client-credentials grant, which gives each request a bearer token.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth2 {
    pub token_url: String,
    pub client_id: String,
    pub client_secret: String,
    pub scope: Option<String>,
    pub audience: Option<String>,
}

/// For mutual TLS, in PEM.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientCertificate {
    pub certificate: String,
    pub private_key: String,
}

/// The customer's own key for a queue or a bucket.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AwsKey {
    #[schema(example = "us-east-1")]
    pub region: String,
    pub access_key_id: String,
    pub secret_access_key: String,
}

/// Removes `user:password@` from a URL, and returns it for [`Credentials::basic`].
pub fn take_basic(url: &mut Url) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(percent_encoding::percent_decode_str(&pair).decode_utf8_lossy().into_owned())
}
