//! What every job's task works with.

use pombo_store::{Store, TenantCache};

use crate::claimer::Claimer;
use crate::destination::Sender;
use crate::event_loader::EventLoader;
use crate::health::Health;
use crate::metrics::Metrics;
use crate::recorder::Recorder;

/// The tasks behind these finish their work, and end, when the last job lets go of this.
pub struct Services {
    pub store: Store,
    pub tenant_cache: TenantCache,
    pub claimer: Claimer,
    pub events: EventLoader,
    pub sender: Sender,
    pub recorder: Recorder,
    pub health: Health,
    pub metrics: Metrics,
}
