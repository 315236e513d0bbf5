//! What ingest is started with.

use pombo_access::Authenticator;
use pombo_broker::Broker;
use pombo_core::profile::Profiles;
use pombo_core::source::Source;
use pombo_store::{Store, TenantCache};

pub struct Ingest {
    pub store: Store,
    /// The same database through a pool apart from the delivery path's, for what a stranger can ask for.
    pub management: Store,
    pub tenant_cache: TenantCache,
    pub broker: Broker,
    pub authenticator: Authenticator,
    pub profiles: Profiles,
    pub default_profile: String,
    pub sources: Vec<Source>,
    /// Whether it reads the exchange, the sources and the notices, or takes only what comes by HTTP.
    pub consumes: bool,
}
