//! What a browser is told that a page may do.

use std::str::FromStr;

use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue};
use axum::response::{IntoResponse, Response};
use url::Url;

const OWN_FILES_ONLY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                              connect-src 'self'; form-action 'self'; base-uri 'none'";

/// A site that may embed the portal, such as `https://app.example.com` or `https://*.example.com`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameOrigin(String);

impl FrameOrigin {
    /// Whether a page from this origin, as a browser names it, is one of the site's.
    pub fn covers(&self, origin: &str) -> bool {
        match self.0.split_once('*') {
            Some((scheme, domain)) => origin.strip_prefix(scheme).is_some_and(|host| host.ends_with(domain)),
            None => origin == self.0,
        }
    }
}

impl FromStr for FrameOrigin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
        let is_origin = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
                && url.host_str().is_some_and(|host| is_name(host.strip_prefix("*.").unwrap_or(host)))
        };
        let origin = Url::parse(text).ok().filter(is_origin).map(|url| url.origin().ascii_serialization());
        origin.map(Self).ok_or_else(|| format!("`{text}` is not an origin such as https://app.example.com"))
    }
}

pub fn headers(frame_origins: &[FrameOrigin]) -> HeaderMap {
    let origins: Vec<_> = frame_origins.iter().map(|origin| origin.0.as_str()).collect();
    let ancestors = if origins.is_empty() { "'none'".to_owned() } else { origins.join(" ") };
    let policy = format!("{OWN_FILES_ONLY}; frame-ancestors {ancestors}");
    HeaderMap::from_iter([
        (CONTENT_SECURITY_POLICY, policy.parse().expect("an origin is plain ASCII")),
        (CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (REFERRER_POLICY, HeaderValue::from_static("same-origin")),
        (X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ])
}

pub async fn apply(State(headers): State<HeaderMap>, response: Response) -> Response {
    (headers, response).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_tidied() {
        for (text, origin) in [
            ("https://App.Example.com/", "https://app.example.com"),
            ("https://*.example.com:443", "https://*.example.com"),
            ("http://localhost:3000", "http://localhost:3000"),
        ] {
            assert_eq!(text.parse(), Ok(FrameOrigin(origin.into())));
        }
    }

    #[test]
    fn nothing_but_an_origin_gets_into_the_policy() {
        for text in ["*", "https://*", "example.com", "https://example.com/app", "https://a;b", "ftp://a.com"]
        {
            assert!(text.parse::<FrameOrigin>().is_err(), "{text}");
        }
    }
}
