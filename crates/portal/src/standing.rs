//! An endpoint as the pages show it: with a name, and the one thing that most needs saying about its health.

use pombo_api::{EndpointFields, EndpointView};
use pombo_core::mask::masked_url;
use pombo_store::endpoints::EndpointState;
use serde::Serialize;
use url::{Position, Url};

const MAX_LABEL_LENGTH: usize = 90;
/// How much is kept of each end of a long address. The host and the last segment tell the most.
const ADDRESS_END_LENGTH: usize = 24;

#[derive(Serialize)]
pub struct Endpoint {
    #[serde(flatten)]
    pub view: EndpointView,
    /// The start of the endpoint's description, or else its address, or else its id.
    pub label: String,
    pub standing: Standing,
}

/// What most needs saying about an endpoint's health. Each variant has a name, a reason and advice in the translations.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Gone,
    Disabled,
    Paused,
    PausedByPlatform,
    Unverified,
    RetryAfter,
    CircuitOpen,
    Failing,
    /// The endpoint's latest attempts failed, but too few of them to call it failing.
    Erring,
    Healthy,
}

impl Endpoint {
    /// The settings that forms show, as far as the reader may see them.
    pub fn fields(&self) -> EndpointFields {
        let view = &self.view;
        EndpointFields {
            kind: Some(view.kind),
            url: view.url.clone(),
            version: view.version.clone(),
            method: view.method,
            encoding: view.encoding,
            format: view.format,
            batch: view.batch,
            redirect_is_success: Some(view.redirect_is_success),
            exchange: view.exchange.clone(),
            routing_key: view.routing_key.clone(),
            aws: view.aws.clone(),
            description: Some(view.description.clone()),
            metadata: view.metadata.clone(),
            alert_emails: Some(view.alert_emails.clone()),
            event_types: view.event_types.clone(),
            channels: view.channels.clone(),
            filter: view.filter.clone(),
            template: view.template.clone(),
            headers: Some(view.headers.clone()),
            rate_limit: view.rate_limit,
            max_in_flight: view.max_in_flight,
            ordered: Some(view.ordered),
            oauth2: view.oauth2.clone(),
            client_certificate: view.client_certificate.clone(),
            ca_certificate: view.ca_certificate.clone(),
            ..EndpointFields::default()
        }
    }
}

impl From<EndpointView> for Endpoint {
    fn from(view: EndpointView) -> Self {
        let health = &view.health;
        let standing = match view.state {
            EndpointState::Disabled if health.disabled_reason.as_deref() == Some("gone") => Standing::Gone,
            EndpointState::Disabled => Standing::Disabled,
            EndpointState::Paused if view.paused => Standing::Paused,
            EndpointState::Paused => Standing::PausedByPlatform,
            EndpointState::Unverified => Standing::Unverified,
            _ if health.held_until.is_some() => Standing::RetryAfter,
            _ if health.circuit_opened_at.is_some() => Standing::CircuitOpen,
            EndpointState::Failing => Standing::Failing,
            EndpointState::Active if health.failure_streak > 0 => Standing::Erring,
            EndpointState::Active => Standing::Healthy,
        };
        Self { label: label(&view), standing, view }
    }
}

fn label(endpoint: &EndpointView) -> String {
    match endpoint.description.trim() {
        "" => match endpoint.url.as_deref().map(Url::parse) {
            Some(Ok(url)) => address(&masked_url(&url)),
            _ => endpoint.id.clone(),
        },
        long if long.chars().count() > MAX_LABEL_LENGTH => format!("{long:.MAX_LABEL_LENGTH$}…"),
        short => short.to_owned(),
    }
}

/// The host, port and path. The query is left out, since its values are often tokens.
fn address(url: &Url) -> String {
    // These parts of a parsed URL are ASCII, so they can be cut anywhere.
    let whole = url[Position::BeforeHost..Position::AfterPath].trim_end_matches('/');
    if whole.len() <= 2 * ADDRESS_END_LENGTH {
        return whole.to_owned();
    }
    format!("{}…{}", &whole[..ADDRESS_END_LENGTH], &whole[whole.len() - ADDRESS_END_LENGTH..])
}
