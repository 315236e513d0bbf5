//! Where an endpoint's requests go, and by which protocol.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Uri};

use super::record::Record;
use super::settings::Credentials;
use super::tls::Tls;
use crate::Invalid;
use crate::address::parse_url;
use crate::invalid::excerpt;
use crate::profile::{Profile, header_name, header_value};

pub const MAX_HEADERS: usize = 32;
pub const MAX_HEADER_BYTES: usize = 8 << 10;

/// One variant for each kind of destination. The worker's `destination` module has a client for each.
pub enum Destination {
    Http(HttpDestination),
}

pub struct HttpDestination {
    pub uri: Uri,
    /// The endpoint's own headers, and basic authentication.
    pub headers: HeaderMap,
    pub tls: Option<Tls>,
}

impl Destination {
    pub(super) fn new(record: &Record, profile: &Profile) -> Result<Self, Invalid> {
        let Record { settings, credentials, url, .. } = record;
        if let Some(oauth2) = &credentials.oauth2 {
            parse_url("oauth2.token_url", &oauth2.token_url)?;
        }
        Ok(Self::Http(HttpDestination {
            uri: url.as_str().parse().map_err(|error| Invalid::new("url", error))?,
            headers: headers(credentials, profile)?,
            tls: Tls::new(settings.ca_certificate.as_deref(), credentials.client_certificate.as_ref())?,
        }))
    }

    pub fn host(&self) -> &str {
        match self {
            Self::Http(http) => http.uri.host().unwrap_or_default(),
        }
    }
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
        if headers.insert(name, value).is_some() {
            return Err(Invalid::new("", "is given twice"));
        }
        Ok(())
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
