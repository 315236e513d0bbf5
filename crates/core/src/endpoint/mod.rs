//! Endpoints: where a tenant's events go.
//!
//! A [`Record`] is an endpoint as it is stored. [`Endpoint::new`] checks one and makes it ready for use, so the
//! API refuses exactly what a worker could not send.

mod amqp;
mod aws;
mod chat;
mod destination;
mod form;
mod format;
mod kind;
mod record;
#[cfg(test)]
pub(crate) mod sample;
mod settings;
mod tls;

use http::HeaderMap;
use pombo_signature::Key;

use crate::event::Event;
use crate::profile::{Profile, Profiles};
use crate::{Invalid, Time};

pub use amqp::AmqpDestination;
pub use aws::{S3_METADATA_PREFIX, S3Destination, SqsDestination};
pub use chat::ChatFormat;
pub use destination::{Destination, HttpDestination, MAX_HEADER_BYTES, MAX_HEADERS, basic_authorization};
pub use format::Format;
pub use kind::{Batching, Encoding, Kind, Method};
pub use record::{Condition, Record};
pub use settings::{AwsKey, ClientCertificate, Credentials, OAuth2, PreviousSecret, Settings, take_basic};
pub use tls::{MAX_PEM_BYTES, Tls};

pub const MAX_DESCRIPTION_LENGTH: usize = 1000;

pub struct Endpoint {
    pub record: Record,
    pub format: Format,
    pub destination: Destination,
    /// The endpoint's own headers, with any basic authentication.
    pub headers: HeaderMap,
    pub tls: Option<Tls>,
    signing_key: Key,
    previous_signing_key: Option<Key>,
    /// Each with the time until which it signs.
    earlier_signing_keys: Vec<(Key, Time)>,
}

impl Endpoint {
    pub fn new(record: Record, profiles: &Profiles) -> Result<Self, Invalid> {
        let Record { settings, credentials, .. } = &record;
        let profile = profiles.get(&settings.profile)?;
        check_limits(settings)?;
        kind::check_settings(&record)?;
        let format = Format::new(settings, profile.clone())?;
        let previous_secret = credentials.overlap(Time::now());
        Ok(Self {
            headers: destination::headers(&record, profile)?,
            destination: Destination::new(&record, &format)?,
            format,
            tls: Tls::new(settings.ca_certificate.as_deref(), credentials.client_certificate.as_ref())?,
            signing_key: signing_key(&credentials.secret, profile)?,
            previous_signing_key: previous_secret
                .map(|previous| signing_key(&previous.secret, profile))
                .transpose()?,
            earlier_signing_keys: earlier_signing_keys(credentials, profile)?,
            record,
        })
    }

    pub fn profile(&self) -> &Profile {
        &self.format.profile
    }

    /// The signature header's value, for a request that is made at `now`.
    pub(crate) fn sign(&self, event: &Event, body: &[u8], now: Time, new_secret_last: bool) -> String {
        self.profile().sign(&self.signing_keys(now, new_secret_last), event, now.unix_seconds(), body)
    }

    /// The keys that sign a request made at `now`: two or more during a rotation's overlap.
    fn signing_keys(&self, now: Time, new_secret_last: bool) -> Vec<&Key> {
        match self.previous_signing_key.as_ref().filter(|_| self.record.credentials.overlap(now).is_some()) {
            None => vec![&self.signing_key],
            Some(previous) if new_secret_last => vec![previous, &self.signing_key],
            Some(previous) => {
                let earlier = self.earlier_signing_keys.iter().filter(|(_, until)| *until > now);
                [&self.signing_key, previous].into_iter().chain(earlier.map(|(key, _)| key)).collect()
            }
        }
    }

    /// Whether the receiver may accept one order of the two signatures and refuse the other.
    pub fn signature_order_matters(&self, now: Time) -> bool {
        self.record.credentials.overlap(now).is_some() && self.profile().scheme().favours_the_last_key()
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

/// None where a receiver may read only one signature.
fn earlier_signing_keys(credentials: &Credentials, profile: &Profile) -> Result<Vec<(Key, Time)>, Invalid> {
    let still_signs =
        |earlier: &&PreviousSecret| earlier.until > Time::now() && !profile.scheme().favours_the_last_key();
    let secrets = credentials.earlier_secrets.iter().filter(still_signs);
    secrets.map(|earlier| Ok((signing_key(&earlier.secret, profile)?, earlier.until))).collect()
}

fn signing_key(secret: &str, profile: &Profile) -> Result<Key, Invalid> {
    let key = Some(profile.key(secret)?).filter(Key::can_sign);
    key.ok_or_else(|| Invalid::new("secret", "is a public key, which cannot sign"))
}
