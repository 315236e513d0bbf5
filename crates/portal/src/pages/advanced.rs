//! The settings beside the template, which most endpoints never need: headers, filter, limits, the request and authentication.

use std::collections::BTreeMap;

use pombo_api::EndpointFields;
use pombo_core::Invalid;
use pombo_core::address::parse_url;
use pombo_core::endpoint::{Batching, ClientCertificate, Encoding, Kind, Method, OAuth2, take_basic};
use pombo_core::mask::MASK;

use super::way::{has_user, masked_user};
use crate::escape::encoded;
use crate::form::{Form, unambiguous};
use crate::json;

/// The field of a stored password or key is empty, since whatever is pasted beside a mask would be stored with it.
pub fn filled(endpoint: &EndpointFields) -> Form {
    let headers: Vec<_> =
        endpoint.headers.iter().flatten().map(|(name, value)| format!("{name}: {value}")).collect();
    let basic = has_user(endpoint.url.as_deref()).then_some("basic");
    let oauth2 = endpoint.oauth2.as_ref();
    let client = endpoint.client_certificate.as_ref();
    Form::default()
        .with("headers", Some(headers.join("\n")))
        .with("filter", endpoint.filter.as_ref().map(json::indented))
        .with("rate_limit", endpoint.rate_limit.map(unambiguous))
        .with("max_in_flight", endpoint.max_in_flight)
        .with("ordered", endpoint.ordered.unwrap_or_default().then_some("on"))
        .with("method", endpoint.method.filter(|method| *method != Method::Post).map(<&str>::from))
        .with("encoding", endpoint.encoding.filter(|encoding| *encoding != Encoding::Json).map(<&str>::from))
        .with("redirect_is_success", endpoint.redirect_is_success.unwrap_or_default().then_some("on"))
        .with("batch.max_events", endpoint.batch.map(|batch| batch.max_events))
        .with("batch.max_wait_ms", endpoint.batch.map(|batch| batch.max_wait_ms))
        .with("authentication", oauth2.map(|_| "oauth2").or(basic))
        .with("oauth2.token_url", oauth2.map(|it| &it.token_url))
        .with("oauth2.client_id", oauth2.map(|it| &it.client_id))
        .with("oauth2.scope", oauth2.and_then(|it| it.scope.as_ref()))
        .with("oauth2.audience", oauth2.and_then(|it| it.audience.as_ref()))
        .with("client_certificate.certificate", client.map(|it| &it.certificate))
        .with("ca_certificate", endpoint.ca_certificate.as_ref())
}

pub fn read(form: &Form, fields: EndpointFields) -> Result<EndpointFields, Invalid> {
    const CLIENT: [&str; 2] = ["client_certificate.certificate", "client_certificate.private_key"];
    let fields = if fields.kind == Some(Kind::Http) { read_request(form, fields)? } else { fields };
    let client_certificate = || -> Result<_, Invalid> {
        Ok(ClientCertificate {
            certificate: form.required(CLIENT[0])?,
            private_key: form.credential(CLIENT[1], fields.client_certificate.is_some())?,
        })
    };
    Ok(EndpointFields {
        headers: Some(headers(form.text("headers"))?),
        filter: form.json("filter")?,
        rate_limit: form.number("rate_limit")?,
        max_in_flight: form.number("max_in_flight")?,
        ordered: Some(form.has("ordered")),
        client_certificate: CLIENT.iter().any(|name| form.has(name)).then(client_certificate).transpose()?,
        ca_certificate: form.optional("ca_certificate"),
        ..fields
    })
}

/// How an endpoint of the kind `http` is called.
fn read_request(form: &Form, fields: EndpointFields) -> Result<EndpointFields, Invalid> {
    let usual = Batching::default();
    let max_wait_ms = form.number("batch.max_wait_ms")?.unwrap_or(usual.max_wait_ms);
    Ok(EndpointFields {
        url: fields.url.as_deref().map(|url| with_user(url, form)).transpose()?,
        method: form.choice("method")?,
        encoding: form.choice("encoding")?,
        redirect_is_success: Some(form.has("redirect_is_success")),
        batch: form.number("batch.max_events")?.map(|max_events| Batching { max_events, max_wait_ms }),
        oauth2: (form.text("authentication") == "oauth2")
            .then(|| oauth2(form, fields.oauth2.is_some()))
            .transpose()?,
        ..fields
    })
}

fn headers(lines: &str) -> Result<BTreeMap<String, String>, Invalid> {
    let mut headers = BTreeMap::new();
    for line in lines.lines().filter(|line| !line.trim().is_empty()) {
        let (name, value) =
            line.split_once(':').ok_or_else(|| Invalid::new("headers", "a line has no colon"))?;
        let (name, value) = (name.trim(), value.trim());
        if value != MASK && (value.starts_with(MASK) || value.ends_with(MASK)) {
            return Err(Invalid::new(name, format!("has `{MASK}` beside a new value")).within("headers"));
        }
        if headers.insert(name.to_owned(), value.to_owned()).is_some() {
            return Err(Invalid::new(name, "is given twice").within("headers"));
        }
    }
    Ok(headers)
}

/// The API takes a user and a password as part of the URL, and keeps or replaces the two together.
fn with_user(url: &str, form: &Form) -> Result<String, Invalid> {
    let mut url = parse_url("url", url)?;
    let is_stored = take_basic(&mut url).is_some();
    if form.text("authentication") != "basic" {
        return Ok(url.into());
    }
    let half = |missing| Invalid::new(missing, "to change either, give both again");
    let user = match (form.credential("user", is_stored)?.as_str(), form.text("password")) {
        (MASK, "" | MASK) => masked_user(),
        (MASK, _) => return Err(half("user")),
        (_, "" | MASK) if is_stored => return Err(half("password")),
        (user, password) => format!("//{}:{}@", encoded(user), encoded(password)),
    };
    Ok(url.as_str().replacen("//", &user, 1))
}

fn oauth2(form: &Form, is_stored: bool) -> Result<OAuth2, Invalid> {
    Ok(OAuth2 {
        token_url: form.required("oauth2.token_url")?,
        client_id: form.required("oauth2.client_id")?,
        client_secret: form.credential("oauth2.client_secret", is_stored)?,
        scope: form.optional("oauth2.scope"),
        audience: form.optional("oauth2.audience"),
    })
}
