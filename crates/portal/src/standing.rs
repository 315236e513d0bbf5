//! An endpoint as the pages show it: with a name, and the one thing that most needs saying about its health.

use pombo_api::EndpointView;
use pombo_store::endpoints::EndpointState;
use serde::Serialize;
use url::Url;

#[derive(Serialize)]
pub struct Endpoint {
    #[serde(flatten)]
    pub view: EndpointView,
    /// Its description, or else its host.
    pub label: String,
    standing: Standing,
}

/// Each has a name, a reason and advice in the translations.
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
    /// Its latest attempts failed, but too few of them to call it failing.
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
        let host = || Url::parse(&view.url).ok()?.host_str().map(str::to_owned);
        let label = Some(view.description.clone()).filter(|text| !text.trim().is_empty()).or_else(host);
        Self { label: label.unwrap_or_default(), standing, view }
    }
}
