//! An endpoint as the pages show it: with a name, and the one thing that most needs saying about its health.

use pombo_api::EndpointView;
use pombo_store::endpoints::EndpointState;
use serde::Serialize;
use url::Url;

const MAX_LABEL_LENGTH: usize = 90;

#[derive(Serialize)]
pub struct Endpoint {
    #[serde(flatten)]
    pub view: EndpointView,
    /// The start of the endpoint's description, or else its host.
    pub label: String,
    standing: Standing,
}

/// What most needs saying about an endpoint's health. Each variant has a name, a reason and advice in the translations.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Standing {
    Gone,
    Disabled,
    Paused,
    PausedByPlatform,
    RetryAfter,
    CircuitOpen,
    Failing,
    /// The endpoint's latest attempts failed, but too few of them to call it failing.
    Erring,
    Healthy,
}

impl From<EndpointView> for Endpoint {
    fn from(view: EndpointView) -> Self {
        let health = &view.health;
        let standing = match view.state {
            EndpointState::Disabled if health.disabled_reason.as_deref() == Some("gone") => Standing::Gone,
            EndpointState::Disabled => Standing::Disabled,
            EndpointState::Paused if view.paused => Standing::Paused,
            EndpointState::Paused => Standing::PausedByPlatform,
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
        "" => Url::parse(&endpoint.url)
            .ok()
            .and_then(|url| url.host_str().map(String::from))
            .unwrap_or_default(),
        long if long.chars().count() > MAX_LABEL_LENGTH => format!("{long:.MAX_LABEL_LENGTH$}…"),
        short => short.to_owned(),
    }
}
