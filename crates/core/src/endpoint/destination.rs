//! Where an endpoint's requests go, and by which protocol.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Uri};
use url::Url;

use super::amqp::AmqpDestination;
use super::aws::{S3Destination, SqsDestination};
use super::chat::ChatFormat;
use super::format::Format;
use super::kind::{Kind, Method};
use super::record::Record;
use crate::Invalid;
use crate::address::parse_url;
use crate::invalid::excerpt;
use crate::profile::{Profile, header_name, header_value};

pub const MAX_HEADERS: usize = 32;
pub const MAX_HEADER_BYTES: usize = 8 << 10;

/// One variant for each kind of endpoint. The worker's `destination` module has a client for each that it sends to.
pub enum Destination {
    Http(HttpDestination),
    Pull,
    Amqp(AmqpDestination),
    Sqs(SqsDestination),
    S3(S3Destination),
}

pub struct HttpDestination {
    pub method: http::Method,
    pub uri: Uri,
}

impl Destination {
    pub(super) fn new(record: &Record, format: &Format) -> Result<Self, Invalid> {
        let url = || record.url.as_ref().ok_or_else(|| Invalid::new("url", "is required"));
        Ok(match record.settings.kind {
            Kind::Http => Self::Http(HttpDestination::new(record, url()?)?),
            Kind::Pull => Self::Pull,
            Kind::Amqp => Self::Amqp(AmqpDestination::new(record, url()?)?),
            Kind::Sqs => Self::Sqs(SqsDestination::new(record, url()?, format)?),
            Kind::S3 => Self::S3(S3Destination::new(record, url()?)?),
        })
    }
}

impl HttpDestination {
    fn new(Record { settings, credentials, .. }: &Record, url: &Url) -> Result<Self, Invalid> {
        if let Some(oauth2) = &credentials.oauth2 {
            parse_url("oauth2.token_url", &oauth2.token_url)?;
        }
        let mut url = url.clone();
        // Unless it is asked to wait, Discord answers 204 also to a message that it then drops.
        if settings.format == Some(ChatFormat::Discord) && !url.query_pairs().any(|(name, _)| name == "wait")
        {
            url.query_pairs_mut().append_pair("wait", "true");
        }
        let method = match settings.method {
            Method::Post => http::Method::POST,
            Method::Put => http::Method::PUT,
            Method::Patch => http::Method::PATCH,
        };
        Ok(Self { method, uri: url.as_str().parse().map_err(|error| Invalid::new("url", error))? })
    }
}

pub(super) fn headers(record: &Record, profile: &Profile) -> Result<HeaderMap, Invalid> {
    let credentials = &record.credentials;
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
        if headers.insert(name, value).is_some() {
            return Err(Invalid::new("", "is given twice"));
        }
        Ok(())
    };
    for (spelling, text) in &credentials.headers {
        add(spelling, text).map_err(|error| error.within(format!("headers.{}", excerpt(spelling))))?;
    }

    if record.settings.kind != Kind::Http {
        return Ok(headers);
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
