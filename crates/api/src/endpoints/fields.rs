//! What a caller says about an endpoint, and the record that it becomes.
//!
//! A credential is shown as `***`, and `***` sent back stands for the stored value. That is also how a patch
//! keeps the credentials that it does not mention, so one rule guards them all: `***` may not follow a URL to
//! another origin.

use std::collections::BTreeMap;

use pombo_core::address::{Protocol, is_same_origin, parse_new_url, parse_url};
use pombo_core::endpoint::{
    AwsKey, Batching, ChatFormat, ClientCertificate, Condition, Credentials, Encoding, Kind, Method, OAuth2,
    Record, Settings, SqsDestination, take_basic,
};
use pombo_core::mask::{MASK, masked_url};
use pombo_core::{Invalid, Json};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::fields::patched;

/// An endpoint's settings. Where a credential goes, `***` keeps the stored one.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EndpointFields {
    /// Left out, `http`.
    pub kind: Option<Kind>,
    /// Required, except for `pull`. May hold `user:password@`, for basic authentication or a broker's login.
    #[schema(example = "https://example.com/hook")]
    pub url: Option<String>,
    /// A second id, by which Svix's API finds the endpoint.
    pub uid: Option<String>,
    pub description: Option<String>,
    /// Anything of your own. It is not sent to the receiver.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Json>,
    /// Who hears when the endpoint is failing, has recovered or is disabled.
    pub alert_emails: Option<Vec<String>>,
    /// Names, or patterns in which `*` stands for one or more segments. Left out, every type.
    pub event_types: Option<Vec<String>>,
    /// It gets only the events that have one of these. Left out, every event.
    pub channels: Option<Vec<String>>,
    /// Maps paths of the profile's body to a value or to operators, all of which must hold.
    #[schema(value_type = Option<Object>)]
    pub filter: Option<Json>,
    /// The body to send, whose `{{path}}`s read the profile's body.
    pub template: Option<Json>,
    /// The version of the payloads that it gets. Left out, the endpoint keeps its own, or gets the newest.
    pub version: Option<String>,
    pub method: Option<Method>,
    pub encoding: Option<Encoding>,
    /// Makes each event a message of this chat service.
    pub format: Option<ChatFormat>,
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub batch: Option<Batching>,
    /// A 302 or 303 ends the delivery, and is not followed.
    pub redirect_is_success: Option<bool>,
    /// For `amqp`. An empty one sends to the queue that `routing_key` names.
    pub exchange: Option<String>,
    /// For `amqp`. May hold `{{type}}`, `{{tenant}}` and `{{id}}`. Left out, the event's type.
    pub routing_key: Option<String>,
    /// For `sqs` and `s3`.
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub aws: Option<AwsKey>,
    /// Sent with each request.
    pub headers: Option<BTreeMap<String, String>>,
    /// The names of those of `headers` whose values are no secret, and are shown to those who may manage.
    pub shown_headers: Option<Vec<String>>,
    /// Left out, the endpoint keeps its own, or gets a new one.
    pub secret: Option<String>,
    /// Left out, the endpoint keeps its own, or gets its tenant's.
    pub profile: Option<String>,
    /// Takes the place of the installation's default profile, for a new endpoint whose tenant has none.
    #[serde(skip)]
    pub default_profile: Option<&'static str>,
    /// Requests a second, across the fleet.
    #[schema(minimum = 0.001, maximum = 100_000)]
    pub rate_limit: Option<f64>,
    /// Requests at a time, across the fleet.
    #[schema(minimum = 1, maximum = 100_000)]
    pub max_in_flight: Option<u32>,
    /// Sends the events of one `key` one at a time, in order.
    pub ordered: Option<bool>,
    /// `false` also enables a disabled endpoint.
    pub paused: Option<bool>,
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub oauth2: Option<OAuth2>,
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub client_certificate: Option<ClientCertificate>,
    /// PEM certificates to trust for this endpoint, beside the system's.
    pub ca_certificate: Option<String>,
}

impl EndpointFields {
    /// The fields that would leave the endpoint as it is. Every credential in them is masked.
    pub(super) fn of(record: &Record) -> Self {
        let settings = record.settings.clone();
        let credentials = record.credentials.clone();
        let mut url = record.url.clone();
        if let Some(url) = url.as_mut().filter(|_| credentials.basic.is_some()) {
            url.set_username(MASK).expect("an endpoint's URL has a host");
        }
        let is_http = settings.kind == Kind::Http;
        let masked = |(name, value)| {
            let value = if credentials.shown_headers.contains(&name) { value } else { MASK.to_owned() };
            (name, value)
        };
        Self {
            kind: Some(settings.kind),
            url: url.map(Into::into),
            version: settings.version,
            method: is_http.then_some(settings.method),
            encoding: is_http.then_some(settings.encoding),
            format: settings.format,
            batch: settings.batch,
            redirect_is_success: Some(settings.redirect_is_success),
            exchange: settings.exchange,
            routing_key: settings.routing_key,
            aws: credentials.aws.map(|key| AwsKey { secret_access_key: MASK.into(), ..key }),
            description: Some(settings.description),
            metadata: settings.metadata,
            alert_emails: Some(credentials.alert_emails),
            uid: settings.uid,
            event_types: settings.event_types,
            channels: settings.channels,
            filter: settings.filter,
            template: settings.template,
            headers: Some(credentials.headers.into_iter().map(masked).collect()),
            shown_headers: Some(credentials.shown_headers),
            default_profile: None,
            secret: None,
            profile: Some(settings.profile),
            rate_limit: settings.rate_limit,
            max_in_flight: settings.max_in_flight,
            ordered: Some(settings.ordered),
            paused: record.condition.paused.then_some(true),
            oauth2: credentials.oauth2.map(|oauth2| OAuth2 { client_secret: MASK.into(), ..oauth2 }),
            client_certificate: (credentials.client_certificate)
                .map(|client| ClientCertificate { private_key: MASK.into(), ..client }),
            ca_certificate: settings.ca_certificate,
        }
    }

    /// Applies a JSON Merge Patch, in which a header's name has any letter case.
    pub(super) fn patched(mut self, patch: &Json) -> Result<Self, Invalid> {
        if let (Some(headers), Some(changes)) = (&mut self.headers, patch.node().child("headers")) {
            headers
                .retain(|name, _| !changes.members().iter().any(|each| each.name.eq_ignore_ascii_case(name)));
        }
        patched(&self, patch)
    }

    /// The record that `old` becomes with these fields. `Endpoint::new` has yet to check it.
    pub(super) fn onto(self, old: &Record) -> Result<Record, Invalid> {
        let kind = self.kind.unwrap_or_default();
        let url = self.url.map(|text| restored_url(kind.protocol(), "url", &text, old.url.as_ref()));
        let mut url = url.transpose()?;
        let basic = url.as_mut().and_then(take_basic);
        let is_moved = match (&url, &old.url) {
            (Some(new), Some(old)) => !is_same_origin(new, old),
            (new, old) => new != old,
        };
        let unmasker = Unmasker { stored: &old.credentials, is_moved };
        let headers = self.headers.unwrap_or_default();
        let mut credentials = Credentials {
            shown_headers: unmasker.shown_headers(self.shown_headers.unwrap_or_default(), &headers),
            basic: basic.map(|pair| unmasker.basic(pair)).transpose()?,
            headers: unmasker.headers(headers)?,
            oauth2: self.oauth2.map(|oauth2| unmasker.oauth2(oauth2)).transpose()?,
            client_certificate: self
                .client_certificate
                .map(|client| unmasker.certificate(client))
                .transpose()?,
            aws: self.aws.map(|key| unmasker.aws(key)).transpose()?,
            alert_emails: self
                .alert_emails
                .iter()
                .flatten()
                .map(|address| address.trim().to_owned())
                .collect(),
            ..old.credentials.clone()
        };
        if let Some(secret) = self.secret.filter(|secret| *secret != credentials.secret) {
            credentials.secret = secret;
            credentials.end_overlap();
        }
        // A FIFO queue keeps the order in which it is sent to, so that must be the events' own.
        let is_fifo = kind == Kind::Sqs && url.as_ref().is_some_and(SqsDestination::is_fifo);
        let settings = Settings {
            kind,
            version: self.version.or_else(|| old.settings.version.clone()),
            method: self.method.unwrap_or_default(),
            encoding: self.encoding.unwrap_or_default(),
            format: self.format,
            batch: self.batch,
            redirect_is_success: self.redirect_is_success.unwrap_or_default(),
            exchange: self.exchange,
            routing_key: self.routing_key,
            profile: self.profile.unwrap_or_else(|| old.settings.profile.clone()),
            description: self.description.unwrap_or_default(),
            metadata: self.metadata,
            uid: self.uid,
            event_types: self.event_types,
            channels: self.channels,
            filter: self.filter,
            template: self.template,
            rate_limit: self.rate_limit,
            max_in_flight: self.max_in_flight,
            ordered: self.ordered.unwrap_or_default() || is_fifo,
            ca_certificate: self.ca_certificate,
            header_names: credentials.header_names(kind),
        };
        let condition = Condition {
            paused: self.paused.unwrap_or_default(),
            disabled: old.condition.disabled && self.paused != Some(false),
            ..old.condition.clone()
        };
        Ok(Record { url, settings, credentials, condition, ..old.clone() })
    }
}

/// Reads a URL. If it is the stored URL with its query masked, as a viewer sees it, the stored query is put back.
fn restored_url(protocol: Protocol, field: &str, text: &str, stored: Option<&Url>) -> Result<Url, Invalid> {
    let mut url = parse_new_url(protocol, field, text, stored)?;
    let Some(stored) = stored else { return Ok(url) };
    let is_same_place = is_same_origin(&url, stored) && url.path() == stored.path();
    if is_same_place && url.query() == masked_url(stored).query() {
        url.set_query(stored.query());
    }
    Ok(url)
}

/// Puts the stored credentials in place of `***`.
struct Unmasker<'a> {
    stored: &'a Credentials,
    /// The credentials would go to another origin than the one that they were given for.
    is_moved: bool,
}

impl Unmasker<'_> {
    fn value(&self, field: &str, given: String, stored: Option<&String>) -> Result<String, Invalid> {
        match stored {
            _ if given != MASK => Ok(given),
            Some(stored) if !self.is_moved => Ok(stored.clone()),
            Some(_) => Err(Invalid::new(
                field,
                "the URL's origin has changed, so stored credentials must be given again or cleared",
            )),
            None => Err(Invalid::new(field, format!("`{MASK}` keeps a stored value, but there is none"))),
        }
    }

    fn basic(&self, pair: String) -> Result<String, Invalid> {
        let given = if pair.strip_suffix(':') == Some(MASK) { MASK.to_owned() } else { pair };
        self.value("url", given, self.stored.basic.as_ref())
    }

    fn headers(&self, given: BTreeMap<String, String>) -> Result<BTreeMap<String, String>, Invalid> {
        let header = |(name, value): (String, String)| {
            let stored = self.stored.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name));
            let value = self.value(&format!("headers.{name:.64}"), value, stored.map(|(_, value)| value))?;
            Ok((name, value))
        };
        given.into_iter().map(header).collect()
    }

    /// A hidden value cannot be made a shown one without being given again.
    fn shown_headers(&self, wanted: Vec<String>, given: &BTreeMap<String, String>) -> Vec<String> {
        let is_wanted = |name: &str| wanted.iter().any(|each| each.eq_ignore_ascii_case(name));
        let may_show = |name, value: &str| value != MASK || self.stored.shown_headers.contains(name);
        let shown = given.iter().filter(|(name, value)| is_wanted(name) && may_show(name, value));
        shown.map(|(name, _)| name.clone()).collect()
    }

    /// The client's secret goes to the token URL, and the token to the endpoint, so neither may have moved.
    fn oauth2(&self, given: OAuth2) -> Result<OAuth2, Invalid> {
        const FIELD: &str = "oauth2.token_url";
        let stored = self.stored.oauth2.as_ref();
        let stored_url = stored.map(|old| parse_url(FIELD, &old.token_url)).transpose()?;
        let url = restored_url(Protocol::Http, FIELD, &given.token_url, stored_url.as_ref())?;
        if take_basic(&mut url.clone()).is_some() {
            return Err(Invalid::new(
                FIELD,
                "may not hold a user and password; give `client_id` and `client_secret`",
            ));
        }
        let is_moved = self.is_moved || stored_url.is_some_and(|stored| stored.origin() != url.origin());
        let unmasker = Self { is_moved, ..*self };
        let client_secret = unmasker.value(
            "oauth2.client_secret",
            given.client_secret,
            stored.map(|old| &old.client_secret),
        )?;
        Ok(OAuth2 { token_url: url.into(), client_secret, ..given })
    }

    fn aws(&self, given: AwsKey) -> Result<AwsKey, Invalid> {
        let stored = self.stored.aws.as_ref().map(|old| &old.secret_access_key);
        let secret_access_key = self.value("aws.secret_access_key", given.secret_access_key, stored)?;
        Ok(AwsKey { secret_access_key, ..given })
    }

    fn certificate(&self, given: ClientCertificate) -> Result<ClientCertificate, Invalid> {
        let stored = self.stored.client_certificate.as_ref().map(|old| &old.private_key);
        let private_key = self.value("client_certificate.private_key", given.private_key, stored)?;
        Ok(ClientCertificate { private_key, ..given })
    }
}
