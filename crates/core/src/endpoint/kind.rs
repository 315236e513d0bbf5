//! The kinds of endpoint, and the settings that only some kinds have.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::record::Record;
use crate::Invalid;
use crate::address::Protocol;

const MAX_BATCH_EVENTS: u32 = 1000;
const MAX_BATCH_WAIT_MS: u32 = 300_000;

/// How an endpoint gets its events.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = EndpointKind)]
pub enum Kind {
    #[default]
    Http,
    /// The receiver asks for them.
    Pull,
    Amqp,
    Sqs,
    S3,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
#[schema(as = HttpMethod)]
pub enum Method {
    #[default]
    #[serde(alias = "post")]
    Post,
    #[serde(alias = "put")]
    Put,
    #[serde(alias = "patch")]
    Patch,
}

/// With `form`, the body is `application/x-www-form-urlencoded`, with names such as `data[items][0]`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = BodyEncoding)]
pub enum Encoding {
    #[default]
    Json,
    Form,
}

/// Sends many events in one request, whose body is a JSON array of their bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Batching {
    #[schema(minimum = 1, maximum = 1000, default = 100)]
    pub max_events: u32,
    /// How long an event waits for its batch to fill.
    #[schema(maximum = 300_000, default = 1000)]
    pub max_wait_ms: u32,
}

impl Default for Batching {
    fn default() -> Self {
        Self { max_events: 100, max_wait_ms: 1000 }
    }
}

impl Batching {
    pub fn max_wait(self) -> Duration {
        Duration::from_millis(self.max_wait_ms.into())
    }

    fn check(self) -> Result<(), Invalid> {
        if !(1..=MAX_BATCH_EVENTS).contains(&self.max_events) {
            return Err(Invalid::new("batch.max_events", format!("must be from 1 to {MAX_BATCH_EVENTS}")));
        }
        if self.max_wait_ms > MAX_BATCH_WAIT_MS {
            let message = format!("must be at most {MAX_BATCH_WAIT_MS}, which is five minutes");
            return Err(Invalid::new("batch.max_wait_ms", message));
        }
        Ok(())
    }
}

impl Kind {
    /// What the URL of such an endpoint speaks.
    pub fn protocol(self) -> Protocol {
        if self == Self::Amqp { Protocol::Amqp } else { Protocol::Http }
    }

    /// Whether the event becomes a message or an object in someone's service, and not a request to their code.
    pub fn is_service(self) -> bool {
        matches!(self, Self::Amqp | Self::Sqs | Self::S3)
    }
}

/// Refuses a setting that the endpoint's kind would ignore, and settings that exclude each other.
pub(super) fn check_settings(record: &Record) -> Result<(), Invalid> {
    const HTTP: &[Kind] = &[Kind::Http];
    const DIALLED: &[Kind] = &[Kind::Http, Kind::Amqp, Kind::Sqs, Kind::S3];
    let Record { url, settings, credentials, .. } = record;
    let shapes = [
        ("format", settings.format.is_some()),
        ("batch", settings.batch.is_some()),
        ("encoding", settings.encoding != Encoding::Json),
    ];
    let others = [
        ("url", url.is_some(), DIALLED),
        ("ca_certificate", settings.ca_certificate.is_some(), DIALLED),
        ("client_certificate", credentials.client_certificate.is_some(), DIALLED),
        ("method", settings.method != Method::Post, HTTP),
        ("redirect_is_success", settings.redirect_is_success, HTTP),
        ("oauth2", credentials.oauth2.is_some(), HTTP),
        ("exchange", settings.exchange.is_some(), &[Kind::Amqp]),
        ("routing_key", settings.routing_key.is_some(), &[Kind::Amqp]),
        ("aws", credentials.aws.is_some(), &[Kind::Sqs, Kind::S3]),
    ];
    let mut all = others.into_iter().chain(shapes.map(|(field, is_set)| (field, is_set, HTTP)));
    if let Some((field, ..)) = all.find(|(_, is_set, kinds)| *is_set && !kinds.contains(&settings.kind)) {
        let kind: &str = settings.kind.into();
        return Err(Invalid::new(field, format!("does not apply to an endpoint of the kind `{kind}`")));
    }

    let mut chosen = shapes.into_iter().filter(|(_, is_set)| *is_set).map(|(field, _)| field);
    if let (Some(first), Some(second)) = (chosen.next(), chosen.next()) {
        return Err(Invalid::new(second, format!("cannot be combined with `{first}`")));
    }
    if settings.format.is_some() && settings.method != Method::Post {
        return Err(Invalid::new("method", "cannot be combined with `format`"));
    }
    settings.batch.map_or(Ok(()), Batching::check)
}
