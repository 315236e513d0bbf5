//! Endpoints: where a tenant's events go.
//!
//! A [`Record`] is an endpoint as it is stored. [`Endpoint::new`] checks one and makes it ready for use, so the
//! API refuses exactly what a worker could not send.

mod format;
mod settings;
mod tls;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Uri};
use pombo_signature::Key;
use url::Url;

use crate::address::parse_url;
use crate::event::Event;
use crate::invalid::excerpt;
use crate::profile::{Profile, Profiles, header_name, header_value};
use crate::{EndpointKey, Invalid, TenantId, Time};

pub use format::Format;
pub use settings::{ClientCertificate, Credentials, OAuth2, PreviousSecret, Settings, take_basic};
pub use tls::Tls;

pub const MAX_HEADERS: usize = 32;
pub const MAX_HEADER_BYTES: usize = 8 << 10;
pub const MAX_DESCRIPTION_LENGTH: usize = 1000;

#[derive(Clone)]
pub struct Record {
    pub key: EndpointKey,
    pub tenant: TenantId,
    pub id: String,
    pub revision: i32,
    /// Without `user:password@`.
    pub url: Url,
    pub settings: Settings,
    pub credentials: Credentials,
    pub condition: Condition,
}

/// What decides, besides its settings, whether and how an endpoint is called now.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    pub paused: bool,
    pub disabled: bool,
    /// When the circuit breaker opened.
    pub circuit_opened_at: Option<Time>,
    /// The time that a `Retry-After` asked for.
    pub held_until: Option<Time>,
    /// During a rotation's overlap: the receiver last accepted a header that ended with the new secret's signature.
    pub new_secret_last: bool,
}

pub struct Endpoint {
    pub record: Record,
    pub format: Format,
    pub uri: Uri,
    /// The extra headers, and basic authentication.
    pub headers: HeaderMap,
    pub tls: Option<Tls>,
    key: Key,
    previous_key: Option<Key>,
}

impl Endpoint {
    pub fn new(record: Record, profiles: &Profiles) -> Result<Self, Invalid> {
        let Record { settings, credentials, url, .. } = &record;
        let profile = profiles.get(&settings.profile)?;
        check_limits(settings)?;
        if let Some(oauth2) = &credentials.oauth2 {
            parse_url("oauth2.token_url", &oauth2.token_url)?;
        }
        let previous_secret = credentials.overlap(Time::now());
        Ok(Self {
            format: Format::new(settings, profile.clone())?,
            uri: url.as_str().parse().map_err(|error| Invalid::new("url", error))?,
            headers: headers(credentials, profile)?,
            tls: Tls::new(settings.ca_certificate.as_deref(), credentials.client_certificate.as_ref())?,
            key: signing_key(&credentials.secret, profile)?,
            previous_key: previous_secret
                .map(|previous| signing_key(&previous.secret, profile))
                .transpose()?,
            record,
        })
    }

    pub fn profile(&self) -> &Profile {
        &self.format.profile
    }

    /// The signature header's value, for a request that is made at `now`.
    pub fn sign(&self, event: &Event, body: &[u8], now: Time, new_secret_last: bool) -> String {
        self.profile().sign(&self.signing_keys(now, new_secret_last), event, now.unix_seconds(), body)
    }

    /// The keys that sign a request made at `now`: two during a rotation's overlap.
    fn signing_keys(&self, now: Time, new_secret_last: bool) -> Vec<&Key> {
        match self.previous_key.as_ref().filter(|_| self.record.credentials.overlap(now).is_some()) {
            None => vec![&self.key],
            Some(previous) if new_secret_last => vec![previous, &self.key],
            Some(previous) => vec![&self.key, previous],
        }
    }

    /// Whether the receiver may accept one order of the two signatures and refuse the other.
    pub fn signature_order_matters(&self, now: Time) -> bool {
        self.record.credentials.overlap(now).is_some()
            && !self.profile().scheme().verifiers_try_every_signature()
    }
}

fn check_limits(settings: &Settings) -> Result<(), Invalid> {
    if settings.description.chars().count() > MAX_DESCRIPTION_LENGTH {
        return Err(Invalid::new(
            "description",
            format!("is longer than {MAX_DESCRIPTION_LENGTH} characters"),
        ));
    }
    if settings.rate_limit.is_some_and(|rate| !(0.001..=100_000.0).contains(&rate)) {
        return Err(Invalid::new("rate_limit", "must be from 0.001 to 100000 requests a second"));
    }
    if settings.max_in_flight.is_some_and(|limit| !(1..=100_000).contains(&limit)) {
        return Err(Invalid::new("max_in_flight", "must be from 1 to 100000"));
    }
    Ok(())
}

fn signing_key(secret: &str, profile: &Profile) -> Result<Key, Invalid> {
    let key = Some(profile.key(secret)?).filter(Key::can_sign);
    key.ok_or_else(|| Invalid::new("secret", "is a public key, which cannot sign"))
}

fn headers(credentials: &Credentials, profile: &Profile) -> Result<HeaderMap, Invalid> {
    let size: usize = credentials.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
    if credentials.headers.len() > MAX_HEADERS || size > MAX_HEADER_BYTES {
        return Err(Invalid::new("headers", format!("may be at most {MAX_HEADERS}, and 8 KiB together")));
    }
    let mut headers = HeaderMap::new();
    let mut add = |spelling: &str, text: &str| {
        let name = header_name(spelling)?;
        let mut value = header_value(text)?;
        if profile.headers.iter().any(|header| header.name == name && !header.is_replaceable()) {
            return Err(Invalid::new("", format!("is set by the profile `{}`", profile.name)));
        }
        value.set_sensitive(true);
        headers.insert(name, value).map_or(Ok(()), |_| Err(Invalid::new("", "is given twice")))
    };
    for (spelling, text) in &credentials.headers {
        add(spelling, text).map_err(|error| error.within(format!("headers.{}", excerpt(spelling))))?;
    }

    let ways =
        [headers.contains_key(AUTHORIZATION), credentials.basic.is_some(), credentials.oauth2.is_some()];
    if ways.into_iter().filter(|used| *used).count() > 1 {
        let message = "give only one of: this header, a user and password in the URL, and `oauth2`";
        return Err(Invalid::new("headers.Authorization", message));
    }
    headers.extend(credentials.basic.as_deref().map(|pair| (AUTHORIZATION, basic_authorization(pair))));
    Ok(headers)
}

/// The `Authorization` value for `user:password`.
pub fn basic_authorization(pair: &str) -> HeaderValue {
    let mut value =
        header_value(&format!("Basic {}", STANDARD.encode(pair))).expect("base64 is fit for a header");
    value.set_sensitive(true);
    value
}
