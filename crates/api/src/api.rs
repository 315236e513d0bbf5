//! What every operation needs. Each other module adds its operations to [`Api`] as methods.

use axum::extract::FromRef;
use pombo_access::Authenticator;
use pombo_broker::Broker;
use pombo_core::address::AddressRules;
use pombo_core::profile::Profiles;
use pombo_store::packs::PackReader;
use pombo_store::{Store, TenantCache};
use url::Url;

use crate::pull::Pulls;
use crate::turns::Turns;

#[derive(Clone)]
pub struct Api {
    pub store: Store,
    pub packs: PackReader,
    pub broker: Broker,
    pub tenant_cache: TenantCache,
    pub authenticator: Authenticator,
    pub profiles: Profiles,
    pub default_profile: String,
    pub addresses: AddressRules,
    pub public_url: Url,
    /// There is a mail server. Without one, the portal offers no alerts.
    pub sends_mail: bool,
    /// The names of the sources, whose rejected messages can be requeued.
    pub sources: Vec<String>,
    pub turns: Turns,
    pub pulls: Pulls,
}

impl Api {
    /// The public address of a path. The public URL may have a path of its own.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }
}

impl FromRef<Api> for Authenticator {
    fn from_ref(api: &Api) -> Self {
        api.authenticator.clone()
    }
}
