//! The log: finding out what became of an event, and putting one delivery right.

mod attempts;
mod deliveries;
mod events;
mod filter;
mod ids;
mod manual;
mod search;
mod walk;

use utoipa_axum::router::OpenApiRouter;

pub use attempts::{Attempt, Request};
pub(crate) use deliveries::find_delivery;
pub use deliveries::{Delivery, DeliveryWithAttempts};
pub(crate) use events::find_event;
pub use events::{EventOutcome, EventWithOutcomes, NoDelivery};
pub use filter::LogFilter;
pub use ids::IdMatch;
pub use manual::TestEvent;
pub use search::{EventPage, ListedEvent};
pub use walk::{AttemptAt, Step};

use crate::Api;

pub(crate) fn routes() -> OpenApiRouter<Api> {
    events::routes()
        .merge(deliveries::routes())
        .merge(ids::routes())
        .merge(manual::routes())
        .merge(search::routes())
}
