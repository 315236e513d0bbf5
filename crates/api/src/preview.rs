//! Shows what a template and a filter make of an event, without saving or sending anything.

use std::collections::{BTreeSet, VecDeque};

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::JsonBody;
use pombo_access::{Need, Principal, Problem};
use pombo_core::endpoint::{ChatFormat, Format, Settings};
use pombo_core::event::{Event, check_type};
use pombo_core::json::Node;
use pombo_core::path::Path;
use pombo_core::{Invalid, Json, Stamp, TenantId, Time};
use pombo_store::event_types::Example;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Api;
use crate::event_types::{check_example, shown_type};
use crate::log::find_event;
use crate::scope::{TenantPath, find_endpoint};
use crate::tenants::visible_types;

const MAX_OFFERED_PATHS: usize = 500;
const MAX_OFFERED_PATH_BYTES: usize = 255;
/// How many items of each array are offered: enough to show how an item is reached.
const OFFERED_ITEMS: usize = 3;

/// Give `event`, or `type`, or `sample` with or without `type`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewRequest {
    /// An endpoint, whose settings stand in for those that are left out here.
    pub endpoint: Option<String>,
    /// Left out, the endpoint's or else the tenant's.
    pub profile: Option<String>,
    /// Left out, the endpoint's or else the newest.
    pub version: Option<String>,
    pub format: Option<ChatFormat>,
    pub template: Option<Json>,
    #[schema(value_type = Option<Object>)]
    pub filter: Option<Json>,
    /// The id of a stored event.
    pub event: Option<String>,
    /// An event type. Without `sample`, its example is used.
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    #[serde(default, deserialize_with = "crate::fields::object")]
    pub sample: Option<Example>,
}

#[derive(Serialize, ToSchema)]
pub struct Preview {
    /// The profile's body, which the template and the filter read.
    pub body: Json,
    /// What would be sent, before it becomes a form or joins a batch.
    pub result: Json,
    /// Whether the event passes the filter, and the endpoint's `event_types`.
    pub matches: bool,
    /// The paths of the template and the filter that found nothing.
    pub missing_paths: Vec<String>,
    /// The paths on offer in this body. Of a large one, those nearest the top.
    pub paths: Vec<String>,
}

impl Api {
    pub async fn preview(
        &self,
        who: &Principal,
        tenant: &TenantId,
        request: PreviewRequest,
    ) -> Result<Preview, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let _turn = self.turns.take(tenant.as_str()).await?;
        let (stamp, event) = self.event_for(who, tenant, &request).await?;
        let mut db = self.store.db().await?;
        let saved = match &request.endpoint {
            Some(id) => find_endpoint(&mut db, tenant, id).await?.settings,
            None => Settings {
                profile: self.tenant_profile(&mut db, tenant).await?.name.clone(),
                version: db.version_names().await?.pop(),
                ..Settings::default()
            },
        };
        drop(db);

        let profile = self.profiles.get(request.profile.as_ref().unwrap_or(&saved.profile))?.clone();
        let settings = Settings {
            template: request.template.or(saved.template),
            filter: request.filter.or(saved.filter),
            version: request.version.or(saved.version),
            format: request.format.or(saved.format),
            // An example has no channels, and a preview is about the filter.
            channels: None,
            ..saved
        };
        let format = Format::new(&settings, profile)?;
        let current = self.tenant_cache.current(tenant).await?;
        let event = current.versions.versioned(&event, stamp, settings.version.as_deref());
        let body = format.profile_body(tenant, event)?;
        let root = body.node();
        let missing: BTreeSet<_> = (format.template.iter().flat_map(|template| template.paths()))
            .chain(format.filter.iter().flat_map(|filter| filter.paths()))
            .filter(|path| path.find(&root).is_none())
            .map(ToString::to_string)
            .collect();
        Ok(Preview {
            // The result is parsed again, since a key that is made of text can be the one that the parser reserves.
            result: Json::parse(format.body(tenant, event)?.as_str().as_bytes())?,
            matches: format.wants(tenant, event),
            missing_paths: missing.into_iter().collect(),
            paths: offered_paths(&root),
            body,
        })
    }

    async fn event_for(
        &self,
        who: &Principal,
        tenant: &TenantId,
        request: &PreviewRequest,
    ) -> Result<(Stamp, Event), Problem> {
        let event_type = request.event_type.as_deref();
        if let Some(name) = event_type {
            check_type("type", name)?;
            visible_types(&mut self.store.db().await?, who).await?.check("type", name)?;
        }
        let example = match (&request.event, event_type, &request.sample) {
            (Some(id), None, None) => return self.stored_event(who, tenant, id).await,
            (None, _, Some(sample)) => {
                check_example(sample).map_err(|error| error.within("sample"))?;
                sample.clone()
            }
            (None, Some(name), None) => shown_type(&mut self.store.db().await?, who, name)
                .await?
                .and_then(|stored| stored.example)
                .ok_or_else(|| Invalid::new("type", "has no example in the catalogue; give a `sample`"))?,
            _ => {
                return Err(
                    Invalid::new("event", "give either this, or else `type`, `sample` or both").into()
                );
            }
        };
        Ok((Stamp::MAX, sample_event(event_type.unwrap_or("sample"), example.data, example.context)))
    }

    async fn stored_event(
        &self,
        who: &Principal,
        tenant: &TenantId,
        id: &str,
    ) -> Result<(Stamp, Event), Problem> {
        let mut db = self.store.snapshot().await?;
        let stamp = find_event(&mut db, who, tenant, id).await?.stamp;
        let event = self.finish_with_event(db, tenant, stamp).await?;
        Ok((stamp, event.ok_or_else(|| Invalid::new("event", "was erased"))?))
    }
}

fn sample_event(event_type: &str, data: Json, context: Option<Json>) -> Event {
    Event {
        id: "evt_sample".into(),
        event_type: event_type.into(),
        created_at: Time::now(),
        data,
        context,
        key: None,
        channels: Vec::new(),
        traceparent: None,
    }
}

/// The paths in a body. They are found level by level, so that the limit cuts off the deepest, and then put in the
/// body's own order.
fn offered_paths(root: &Node<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let mut unvisited = VecDeque::from([(String::new(), root)]);
    while let Some((prefix, node)) = unvisited.pop_front() {
        let members = node.members().iter().map(|member| (member.name.to_string(), &member.value));
        let items =
            node.items().iter().take(OFFERED_ITEMS).enumerate().map(|(at, item)| (at.to_string(), item));
        let children = (members.chain(items))
            .filter(|(name, _)| Path::can_reach(name) && prefix.len() + name.len() <= MAX_OFFERED_PATH_BYTES);
        for (name, child) in children.take(MAX_OFFERED_PATHS - found.len()) {
            unvisited.push_back((format!("{prefix}{name}."), child));
            found.push((child.raw().as_ptr(), format!("{prefix}{name}")));
        }
    }
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(preview))
}

/// See what a template and a filter make of an event
#[utoipa::path(post, path = "/v1/tenants/{tenant}/preview", tag = "Endpoints", request_body = PreviewRequest,
    responses((status = 200, body = Preview)))]
async fn preview(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    JsonBody(request): JsonBody<PreviewRequest>,
) -> Result<Reply<Preview>, Problem> {
    api.preview(&who, &tenant, request).await.map(Reply)
}
