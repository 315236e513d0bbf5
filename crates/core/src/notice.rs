//! Notices to the platform itself, which become events of the tenant `_platform`.

use serde::Serialize;
use utoipa::ToSchema;

use crate::delivery::{Attempt, Cause};
use crate::endpoint::Record;
use crate::event::Event;
use crate::{DeliveryKey, Json, TenantId, Time};

pub const INBOUND_RECEIVED: &str = "pombo.inbound.received";

/// The subject of the other notices about a tenant, by which its deletion erases them. An inbound notice has the
/// tenant's id as its subject, since an erasure of the tenant's events covers it too.
pub fn subject_of_notices(tenant: &TenantId) -> String {
    format!("notices of {tenant}")
}

/// The `data` of `pombo.endpoint.created`, `pombo.endpoint.updated` and `pombo.endpoint.deleted`.
#[derive(Serialize, ToSchema)]
#[schema(as = EndpointChangeNotice)]
pub struct EndpointChanged<'a> {
    pub tenant: &'a TenantId,
    pub endpoint_id: &'a str,
    /// As in the audit log.
    pub actor: &'a str,
    /// The names of the fields that an update changed.
    pub changed: &'a [String],
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<&'a Json>,
}

/// The `data` of `pombo.inbound.received`.
#[derive(Serialize, ToSchema)]
#[schema(as = InboundNotice)]
pub struct Inbound<'a> {
    pub tenant: &'a TenantId,
    pub connection: &'a str,
    /// The sender's own id of the message, where the scheme signs one.
    pub id: Option<&'a str>,
    pub body: Json,
}

/// The `data` of `pombo.delivery.exhausted`.
#[derive(Serialize, ToSchema)]
#[schema(as = ExhaustedNotice)]
pub struct Exhausted<'a> {
    pub tenant: &'a TenantId,
    pub endpoint_id: &'a str,
    pub delivery_id: String,
    pub event_id: &'a str,
    pub event_type: &'a str,
    pub status_code: Option<u16>,
    pub cause: Option<Cause>,
}

impl Exhausted<'_> {
    /// `None` for the platform's own endpoints, so that a notice never causes another.
    pub fn data(endpoint: &Record, delivery: DeliveryKey, event: &Event, last: &Attempt) -> Option<Json> {
        (!endpoint.tenant.is_platform()).then(|| {
            Json::of(&Exhausted {
                tenant: &endpoint.tenant,
                endpoint_id: &endpoint.id,
                delivery_id: delivery.to_string(),
                event_id: &event.id,
                event_type: &event.event_type,
                status_code: last.status_code,
                cause: last.cause(),
            })
        })
    }
}

/// The `data` of `pombo.delivery.expired`: deliveries that were still waiting when their retention ended.
#[derive(Serialize, ToSchema)]
#[schema(as = ExpiredNotice)]
pub struct Expired<'a> {
    pub tenant: &'a TenantId,
    pub endpoint_id: &'a str,
    pub deliveries: i64,
    /// When the oldest and the newest of the deliveries' events were accepted.
    pub oldest: Time,
    pub newest: Time,
}
