//! An endpoint for this crate's tests.

use super::{Condition, Credentials, Endpoint, Record, Settings};
use crate::profile::Profiles;
use crate::{EndpointKey, TenantId};

pub fn record(profile: &str) -> Record {
    Record {
        key: EndpointKey(1),
        tenant: TenantId::customer("acme").unwrap(),
        id: "orders".into(),
        revision: 1,
        url: "https://example.com/hook".parse().ok(),
        settings: Settings { profile: profile.into(), ..Settings::default() },
        credentials: Credentials { secret: format!("whsec_{}", "A".repeat(32)), ..Credentials::default() },
        condition: Condition::default(),
    }
}

pub fn endpoint(record: Record) -> Endpoint {
    Endpoint::new(record, &Profiles::load(Default::default()).unwrap()).unwrap()
}
