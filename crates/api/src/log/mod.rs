//! The log: finding out what became of an event, and putting one delivery right.

mod attempts;
mod deliveries;
mod events;
mod manual;
mod search;

use utoipa_axum::router::OpenApiRouter;

pub use attempts::{Attempt, Request};
pub use deliveries::{Delivery, DeliveryWithAttempts};
pub(crate) use events::find_event;
pub use events::{EventOutcome, EventWithOutcomes, NoDelivery};
pub use manual::TestEvent;
pub use search::LogFilter;

use crate::Api;

pub(crate) fn routes() -> OpenApiRouter<Api> {
    events::routes().merge(deliveries::routes()).merge(manual::routes())
}
