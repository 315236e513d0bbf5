//! An endpoint as it is stored.

use url::Url;

use super::settings::{Credentials, Settings};
use crate::{EndpointKey, TenantId, Time};

#[derive(Clone)]
pub struct Record {
    pub key: EndpointKey,
    pub tenant: TenantId,
    pub id: String,
    pub revision: i32,
    /// Without `user:password@`. A pull endpoint has none.
    pub url: Option<Url>,
    pub settings: Settings,
    pub credentials: Credentials,
    pub condition: Condition,
}

impl Record {
    /// All of the URL that may be shown to anyone, since the rest can hold a token.
    pub fn host(&self) -> Option<&str> {
        self.url.as_ref()?.host_str()
    }

    /// Whether the two deliver to different places.
    pub fn is_moved_from(&self, old: &Self) -> bool {
        self.url != old.url || self.settings.kind != old.settings.kind
    }
}

/// What decides, besides its settings, whether and how an endpoint is called now.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    pub paused: bool,
    pub disabled: bool,
    /// The URL has yet to answer a [challenge](crate::challenge).
    pub unverified: bool,
    /// When the circuit breaker opened.
    pub circuit_opened_at: Option<Time>,
    /// The time that a `Retry-After` asked for.
    pub held_until: Option<Time>,
    /// During a rotation's overlap: the receiver last accepted a header that ended with the new secret's signature.
    pub new_secret_last: bool,
}
