//! Endpoints. A save leaves alone whatever Pombo's own API has set and Svix's has no word for.

use axum::Json as Reply;
use axum::http::StatusCode;
use pombo_access::extract::{JsonBody, Query};
use pombo_access::{Need, Problem};
use pombo_api::{EndpointFields, EndpointView, Paging};
use pombo_core::{Invalid, Time, ids};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::fields::{
    Given, Metadata, Rate, Save, check_set, check_uid, check_word, required, shown_metadata, stored_metadata,
};
use crate::headers::{Headers, with_headers};
use crate::list::{List, ListQuery, Order};
use crate::scope::{App, if_found};
use crate::secrets::with_prefix;
use crate::state::{PROFILE, Svix};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointIn {
    /// Required, except in a patch.
    #[schema(value_type = String)]
    url: Given<String>,
    #[schema(value_type = Option<String>)]
    uid: Given<String>,
    #[schema(value_type = String)]
    description: Given<String>,
    /// Its messages wait until it is enabled again.
    disabled: Option<bool>,
    #[schema(value_type = Option<Vec<String>>)]
    event_types: Given<Vec<String>>,
    #[schema(value_type = Option<Vec<String>>, deprecated)]
    filter_types: Given<Vec<String>>,
    #[schema(value_type = Option<Vec<String>>)]
    channels: Given<Vec<String>>,
    #[schema(value_type = Option<Object>)]
    metadata: Given<Metadata>,
    /// Requests a second.
    #[schema(value_type = Option<u16>)]
    throttle_rate: Given<Rate>,
    #[schema(value_type = Option<u16>, deprecated)]
    rate_limit: Given<Rate>,
    /// Only for a new endpoint.
    secret: Option<String>,
    /// Only for a new endpoint.
    #[schema(value_type = Option<Object>)]
    headers: Option<Headers>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EndpointOut {
    id: String,
    uid: Option<String>,
    url: String,
    description: String,
    disabled: bool,
    event_types: Option<Vec<String>>,
    filter_types: Option<Vec<String>>,
    channels: Option<Vec<String>>,
    #[schema(value_type = Object)]
    metadata: Metadata,
    throttle_rate: Option<u16>,
    rate_limit: Option<u16>,
    /// Always 1. Older SDKs need it.
    version: u16,
    created_at: Time,
    updated_at: Time,
}

fn whole_rate(rate: f64) -> u16 {
    rate.ceil() as u16
}

impl From<EndpointView> for EndpointOut {
    fn from(endpoint: EndpointView) -> Self {
        Self {
            id: endpoint.id,
            uid: endpoint.uid,
            url: endpoint.url.unwrap_or_default(),
            description: endpoint.description,
            disabled: endpoint.paused || endpoint.health.disabled_at.is_some(),
            filter_types: endpoint.event_types.clone(),
            event_types: endpoint.event_types,
            channels: endpoint.channels,
            metadata: shown_metadata(endpoint.metadata.as_ref()),
            throttle_rate: endpoint.rate_limit.map(whole_rate),
            rate_limit: endpoint.rate_limit.map(whole_rate),
            version: 1,
            created_at: endpoint.created_at,
            updated_at: endpoint.updated_at,
        }
    }
}

impl EndpointIn {
    /// Checks what Svix checks and Pombo does not. `known` are the types that the endpoint has already.
    async fn checked(mut self, app: &App, known: &[String], save: Save) -> Result<Self, Problem> {
        app.who.require(Need::Manage, Some(&app.tenant))?;
        if save == Save::Whole || !matches!(self.url, Given::No) {
            required("url", self.url.value())?;
        }
        if let Some(uid) = self.uid.value() {
            check_uid("uid", uid, "ep_")?;
        }
        if let Given::Value(channels) = &mut self.channels {
            check_set("channels", channels)?;
            channels.iter().try_for_each(|channel| check_word("channels", channel))?;
        }
        self.event_types = self.event_types.or(std::mem::take(&mut self.filter_types));
        if let Given::Value(types) = &mut self.event_types {
            check_set("eventTypes", types)?;
            let added = Vec::from_iter(types.iter().filter(|name| !known.contains(name)).cloned());
            added.iter().try_for_each(|name| check_word("eventTypes", name))?;
            let unknown = app.svix.api.not_in_catalogue(&app.who, &added).await?;
            if !unknown.is_empty() {
                return Err(Invalid::new(
                    "eventTypes",
                    format!("has types that do not exist: {:.500}", unknown.join(", ")),
                )
                .into());
            }
        }
        Ok(self)
    }

    fn over(self, stored: EndpointFields, save: Save) -> EndpointFields {
        // A fraction that was shown rounded up, and is sent back, stays.
        let rate = self.throttle_rate.or(self.rate_limit).map(|rate| {
            stored.rate_limit.filter(|own| whole_rate(*own) == rate.get()).unwrap_or(rate.get().into())
        });
        EndpointFields {
            url: self.url.over(stored.url, save),
            uid: self.uid.over(stored.uid, save),
            description: self.description.over(stored.description, save),
            paused: self.disabled.or(if save == Save::Patch { stored.paused } else { Some(false) }),
            event_types: self.event_types.over(stored.event_types, save),
            channels: self.channels.over(stored.channels, save),
            metadata: stored_metadata(self.metadata, stored.metadata, save),
            rate_limit: rate.over(stored.rate_limit, save),
            ..stored
        }
    }
}

impl App {
    async fn create_endpoint(&self, given: EndpointIn) -> Result<(StatusCode, Reply<EndpointOut>)> {
        let mut given = given.checked(self, &[], Save::Whole).await?;
        let blank = EndpointFields {
            secret: given.secret.take().map(with_prefix),
            default_profile: Some(PROFILE),
            ..EndpointFields::default()
        };
        let blank = with_headers(blank, given.headers.take().unwrap_or_default());
        let fields = given.over(blank, Save::Whole);
        let created = self.svix.api.put_endpoint(&self.who, &self.tenant, &ids::random("ep"), fields).await?;
        Ok((StatusCode::CREATED, Reply(created.into())))
    }

    async fn save_endpoint(
        &self,
        old: EndpointView,
        given: EndpointIn,
        save: Save,
    ) -> Result<Reply<EndpointOut>> {
        let given = given.checked(self, old.event_types.as_deref().unwrap_or_default(), save).await?;
        let edit = |stored| Ok(given.over(stored, save));
        Ok(Reply(self.svix.api.edit_endpoint(&self.who, &self.tenant, &old.id, edit).await?.into()))
    }

    /// All of them, since one page of Pombo's holds as many as a tenant may have.
    pub(crate) async fn endpoints(&self) -> Result<Vec<EndpointView>, Problem> {
        Ok(self.svix.api.endpoints(&self.who, Some(&self.tenant), None, &Paging::LARGEST).await?.data)
    }
}

pub fn routes() -> OpenApiRouter<Svix> {
    OpenApiRouter::new().routes(routes!(list_endpoints, create_endpoint)).routes(routes!(
        get_endpoint,
        put_endpoint,
        patch_endpoint,
        delete_endpoint
    ))
}

/// List an application's endpoints
#[utoipa::path(get, path = "/api/v1/app/{app_id}/endpoint", tag = "Endpoint", params(ListQuery), responses((status = 200, body = List<EndpointOut>)))]
async fn list_endpoints(app: App, Query(query): Query<ListQuery>) -> Result<Reply<List<EndpointOut>>> {
    let cursor = query.cursor(query.order.unwrap_or(Order::Descending))?;
    let endpoints = app.endpoints().await?.into_iter();
    Ok(Reply(cursor.page_among(endpoints.map(|endpoint| (endpoint.key.0, endpoint.into())))))
}

/// Create an endpoint
#[utoipa::path(post, path = "/api/v1/app/{app_id}/endpoint", tag = "Endpoint", request_body = EndpointIn, responses((status = 201, body = EndpointOut)))]
async fn create_endpoint(
    app: App,
    JsonBody(given): JsonBody<EndpointIn>,
) -> Result<(StatusCode, Reply<EndpointOut>)> {
    app.create_endpoint(given).await
}

/// Read an endpoint
#[utoipa::path(get, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}", tag = "Endpoint", responses((status = 200, body = EndpointOut)))]
async fn get_endpoint(app: App) -> Result<Reply<EndpointOut>> {
    Ok(Reply(app.endpoint().await?.into()))
}

/// Replace an endpoint, or create one
#[utoipa::path(put, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}", tag = "Endpoint", request_body = EndpointIn,
    responses((status = 200, body = EndpointOut), (status = 201, body = EndpointOut)))]
async fn put_endpoint(
    app: App,
    JsonBody(given): JsonBody<EndpointIn>,
) -> Result<(StatusCode, Reply<EndpointOut>)> {
    match if_found(app.endpoint().await)? {
        Some(old) => Ok((StatusCode::OK, app.save_endpoint(old, given, Save::Whole).await?)),
        None => app.create_endpoint(given).await,
    }
}

/// Change some of an endpoint's fields
#[utoipa::path(patch, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}", tag = "Endpoint", request_body = EndpointIn,
    responses((status = 200, body = EndpointOut)))]
async fn patch_endpoint(app: App, JsonBody(given): JsonBody<EndpointIn>) -> Result<Reply<EndpointOut>> {
    app.save_endpoint(app.endpoint().await?, given, Save::Patch).await
}

/// Delete an endpoint
#[utoipa::path(delete, path = "/api/v1/app/{app_id}/endpoint/{endpoint_id}", tag = "Endpoint", responses((status = 204)))]
async fn delete_endpoint(app: App) -> Result<StatusCode> {
    app.svix.api.delete_endpoint(&app.who, &app.tenant, &app.endpoint().await?.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
