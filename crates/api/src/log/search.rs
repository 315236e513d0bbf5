//! The filters that events and deliveries share.

use pombo_core::delivery::Status;
use pombo_core::ids::check_name;
use pombo_core::{Invalid, Time};
use pombo_store::log::Search;
use serde::Deserialize;
use utoipa::IntoParams;

/// Every filter that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogFilter {
    /// An event's id.
    pub event: Option<String>,
    /// The same as `event`.
    pub id: Option<String>,
    /// An event type, in full. Where the other filters rarely hold for it, a page can be short or empty and yet
    /// have a `next`.
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    /// An endpoint's id.
    pub endpoint: Option<String>,
    /// A delivery's status.
    #[param(inline)]
    pub status: Option<Status>,
    /// Accepted at this time or later.
    #[param(inline)]
    pub since: Option<Time>,
    /// Accepted before this time.
    #[param(inline)]
    pub until: Option<Time>,
}

impl LogFilter {
    pub(super) fn search(&self) -> Result<Search<'_>, Invalid> {
        Ok(Search {
            event: name("event", self.event.as_deref())?.or(name("id", self.id.as_deref())?),
            event_type: name("type", self.event_type.as_deref())?,
            endpoint: name("endpoint", self.endpoint.as_deref())?,
            status: self.status,
            since: self.since,
            until: self.until,
        })
    }
}

fn name<'a>(field: &str, name: Option<&'a str>) -> Result<Option<&'a str>, Invalid> {
    if let Some(name) = name {
        check_name(field, name)?;
    }
    Ok(name)
}
