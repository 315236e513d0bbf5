//! The part of an endpoint's form that says how it gets its events: the kind, the URL, and what that kind needs.

use pombo_api::EndpointFields;
use pombo_core::Invalid;
use pombo_core::address::parse_new_url;
use pombo_core::endpoint::{AwsKey, ChatFormat, Kind, take_basic};
use pombo_core::mask::MASK;
use url::Url;

use crate::edits::Setting;
use crate::form::Form;

/// They depend on each other, and so are saved together.
pub const FIELDS: Setting =
    &["url", "way", "exchange", "routing_key", "aws.region", "aws.access_key_id", "aws.secret_access_key"];

/// What stands in a URL for its stored user and password.
pub fn masked_user() -> String {
    format!("//{MASK}@")
}

pub fn has_user(url: Option<&str>) -> bool {
    url.is_some_and(|url| url.contains(&masked_user()))
}

/// The form has one choice, `way`, for the kinds and the chat formats.
pub fn filled(endpoint: &EndpointFields) -> Form {
    let way: &str = endpoint.format.map_or(endpoint.kind.unwrap_or_default().into(), Into::into);
    Form::default()
        .with("way", Some(way))
        .with("url", endpoint.url.as_ref())
        .with("exchange", endpoint.exchange.as_ref())
        .with("routing_key", endpoint.routing_key.as_ref())
        .with("aws.region", endpoint.aws.as_ref().map(|key| &key.region))
        .with("aws.access_key_id", endpoint.aws.as_ref().map(|key| &key.access_key_id))
}

/// Leaves out what was typed for another way, and what is stored for one, since the page hides both.
pub fn read(form: &Form, mut fields: EndpointFields) -> Result<EndpointFields, Invalid> {
    let format = form.text("way").parse::<ChatFormat>().ok();
    let kind = if format.is_some() { Kind::Http } else { form.choice("way")?.unwrap_or_default() };
    if kind != Kind::Http || format.is_some() {
        fields =
            EndpointFields { method: None, encoding: None, batch: None, redirect_is_success: None, ..fields };
    }
    if kind != Kind::Http {
        fields.oauth2 = None;
    }
    if kind == Kind::Pull {
        fields = EndpointFields { client_certificate: None, ca_certificate: None, ..fields };
    }
    let stored_url = fields.url.as_deref().filter(|_| fields.kind == Some(kind));
    let url = || with_stored_user(kind, &form.required("url")?, stored_url);
    let aws = || -> Result<_, Invalid> {
        Ok(AwsKey {
            region: form.required("aws.region")?,
            access_key_id: form.required("aws.access_key_id")?,
            secret_access_key: form.credential("aws.secret_access_key", fields.aws.is_some())?,
        })
    };
    Ok(EndpointFields {
        kind: Some(kind),
        format,
        url: (kind != Kind::Pull).then(url).transpose()?,
        exchange: (kind == Kind::Amqp).then(|| form.text("exchange").to_owned()),
        routing_key: form.optional("routing_key").filter(|_| kind == Kind::Amqp),
        aws: matches!(kind, Kind::Sqs | Kind::S3).then(aws).transpose()?,
        ..fields
    })
}

/// A URL that is pasted over the old one lacks its `***@`, which to the API would mean no user and password.
fn with_stored_user(kind: Kind, typed: &str, stored: Option<&str>) -> Result<String, Invalid> {
    let stored = stored.and_then(|stored| Url::parse(stored).ok());
    let url = parse_new_url(kind.protocol(), "url", typed, stored.as_ref())?;
    let has_user = |url: &Url| take_basic(&mut url.clone()).is_some();
    let is_left_out = !has_user(&url) && stored.as_ref().is_some_and(has_user);
    Ok(if is_left_out { url.as_str().replacen("//", &masked_user(), 1) } else { url.into() })
}
