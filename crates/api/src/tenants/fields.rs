//! What the platform says about a tenant.

use pombo_core::ids::{check_label, check_name};
use pombo_core::tenant::Plan;
use pombo_core::{Invalid, Json};
use pombo_store::tenants::{Application, StoredTenant};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::endpoints::MAX_ENDPOINTS;
use crate::fields::check_metadata;

/// A tenant's name, profile and plan. A null gives a field its default.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TenantFields {
    pub name: Option<String>,
    /// The profile of its new endpoints and of its connections.
    pub profile: Option<String>,
    /// Anything of your own. The tenant's users can read it.
    #[schema(value_type = Option<Object>)]
    pub metadata: Option<Json>,
    /// The language of its mail, such as `pt-BR`, where the person who gave the address had none.
    pub locale: Option<String>,
    /// How many endpoints it may have. Those that it has already stay.
    #[schema(minimum = 0)]
    pub max_endpoints: Option<i32>,
    /// The types that it may see and receive, as names or patterns. By default, all.
    pub event_types: Option<Vec<String>>,
    /// From now on, a new or changed URL gets nothing until it has answered a challenge.
    pub verify_urls: Option<bool>,
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub svix: Option<Application>,
}

impl TenantFields {
    /// The fields that would leave the tenant as it is.
    pub fn of(tenant: &StoredTenant) -> Self {
        Self {
            name: tenant.name.clone(),
            profile: tenant.profile.clone(),
            metadata: tenant.metadata.clone(),
            locale: tenant.locale.clone(),
            max_endpoints: tenant.max_endpoints,
            event_types: tenant.event_types.clone(),
            verify_urls: Some(tenant.verify_urls),
            svix: tenant.svix.clone(),
        }
    }

    /// What `old` becomes with these fields. The profile has yet to be checked.
    pub(super) fn onto(self, old: StoredTenant) -> Result<StoredTenant, Invalid> {
        let Self { name, profile, metadata, locale, max_endpoints, event_types, verify_urls, svix } = self;
        let name = name.filter(|name| !name.is_empty());
        if let Some(name) = &name {
            check_label("name", name)?;
        }
        if let Some(locale) = &locale {
            check_name("locale", locale)?;
        }
        if max_endpoints.is_some_and(|most| !(0..=MAX_ENDPOINTS).contains(&most.into())) {
            return Err(Invalid::new("max_endpoints", format!("must be from 0 to {MAX_ENDPOINTS}")));
        }
        check_metadata(metadata.as_ref())?;
        Plan::new(event_types.as_deref())?;
        let verify_urls = verify_urls.unwrap_or_default();
        Ok(StoredTenant {
            name,
            profile,
            metadata,
            locale,
            max_endpoints,
            event_types,
            verify_urls,
            svix,
            ..old
        })
    }
}
