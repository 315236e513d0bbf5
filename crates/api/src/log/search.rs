//! Lists a tenant's events, or searches them for text.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use axum::Json as Reply;
use axum::extract::State;
use pombo_access::extract::Query;
use pombo_access::{Need, Principal, Problem};
use pombo_core::search::{Excerpt, Needle};
use pombo_core::{DeliveryKey, Invalid, Stamp, TenantId, Time};
use pombo_store::log::{EventSummary, Hit, TextSearch};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::LogFilter;
use super::ids::readings;
use crate::scope::TenantPath;
use crate::tenants::visible_types;
use crate::{Api, Page, Paging};

/// After this long, a search answers with what it has and with how far it has come.
const SEARCH_FOR: Duration = Duration::from_millis(1600);

#[derive(Serialize, ToSchema)]
pub struct ListedEvent {
    #[serde(flatten)]
    pub summary: EventSummary,
    /// Only with `q`.
    #[serde(rename = "match")]
    pub excerpt: Option<Excerpt>,
    /// Only with `q`: the first 200 characters of `data`.
    pub preview: Option<String>,
}

/// Part of a list of events, newest first.
#[derive(Serialize, ToSchema)]
pub struct EventPage {
    pub data: Vec<ListedEvent>,
    /// The `cursor` of the next page, or null on the last.
    pub next: Option<String>,
    /// With `q` and a `next`: the search has looked at the events that were accepted since then.
    pub searched_back_to: Option<Time>,
    /// With `q`: how many events were passed over, because they are damaged or their pack is missing.
    pub unreadable: usize,
}

impl Api {
    pub async fn events(
        &self,
        who: &Principal,
        tenant: &TenantId,
        filter: &LogFilter,
        paging: &Paging,
    ) -> Result<Page<EventSummary>, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let before = paging.after()?.map(Stamp);
        let rows = paging.rows()?;
        let mut db = self.store.snapshot().await?;
        let plan = visible_types(&mut db, who).await?;
        let types = filter.types(&mut db, tenant, &plan).await?;
        let found = db.search_events(tenant, filter.search(types.as_deref())?, before, rows).await?;
        let events = db.event_summaries(tenant, &found.keys).await?;
        Ok(paging.page(events, |event| event.stamp.0).or_next(found.stopped_at.map(|stamp| stamp.0)))
    }

    /// The events that have `text` in their id, key, subjects or payload. The event that `text` is the whole id of, or
    /// of whose delivery it is, is on the first page however old it is.
    pub async fn search_events(
        &self,
        who: &Principal,
        tenant: &TenantId,
        text: &str,
        filter: &LogFilter,
        paging: &Paging,
    ) -> Result<EventPage, Problem> {
        who.require(Need::Read, Some(tenant))?;
        let began = Instant::now();
        if filter.event.is_some()
            || filter.id.is_some()
            || filter.endpoint.is_some()
            || filter.status.is_some()
        {
            return Err(Invalid::new("q", "can be combined only with `type`, `since` and `until`").into());
        }
        let needle = Needle::new("q", text)?;
        let wanted_types = filter.subscription()?;
        let plan = visible_types(&mut self.store.db().await?, who).await?;
        let takes_type = |name: &str| wanted_types.includes(name) && plan.allows(name);
        let first = filter.since.map_or(Stamp(0), Stamp::from);
        let search = TextSearch { tenant, needle: &needle, takes_type: &takes_type, first };
        let until = filter.until.map_or(Stamp::MAX, Stamp::from);
        let cursor = paging.after()?.map(Stamp);
        let limit = paging.rows()? as usize - 1;

        let named = self.named_event(&search, text).await?.filter(|hit| hit.stamp < until);
        let named_stamp = named.as_ref().map(|hit| hit.stamp);
        let mut hits = Vec::from_iter(named.filter(|_| cursor.is_none()));
        let mut reached = Some(cursor.unwrap_or(until).min(until));
        let mut unreadable = 0;
        while let Some(before) = reached.filter(|_| hits.len() < limit) {
            let wanted = limit - hits.len();
            let step = self.store.search_text(&search, Stamp(before.0.saturating_sub(1)), wanted).await?;
            reached = step.hits.get(wanted - 1).map(|hit| hit.stamp).or(step.reached);
            hits.extend(step.hits.into_iter().filter(|hit| Some(hit.stamp) != named_stamp));
            unreadable += step.unreadable;
            if began.elapsed() > SEARCH_FOR {
                break;
            }
        }
        Ok(EventPage {
            data: self.show_hits(tenant, hits).await?,
            next: reached.map(|stamp| stamp.0.to_string()),
            searched_back_to: reached.map(|stamp| stamp.time().min(Time::now())),
            unreadable,
        })
    }

    /// Searches for `text`, or with a blank one lists the events in the same form.
    pub async fn list_or_search_events(
        &self,
        who: &Principal,
        tenant: &TenantId,
        text: &str,
        filter: &LogFilter,
        paging: &Paging,
    ) -> Result<EventPage, Problem> {
        if !text.trim().is_empty() {
            return self.search_events(who, tenant, text, filter, paging).await;
        }
        let page = self.events(who, tenant, filter, paging).await?;
        let Page { data, next } = page.map(|summary| ListedEvent { summary, excerpt: None, preview: None });
        Ok(EventPage { data, next, searched_back_to: None, unreadable: 0 })
    }

    async fn named_event(&self, search: &TextSearch<'_>, text: &str) -> Result<Option<Hit>, Problem> {
        let tenant = search.tenant;
        let mut db = self.store.snapshot().await?;
        let mut stamp = match text.trim().parse::<DeliveryKey>() {
            Ok(delivery) => db.deliveries(tenant, &[delivery]).await?.pop().map(|logged| logged.key.stamp),
            Err(_) => None,
        };
        for id in readings(text) {
            if stamp.is_some() {
                break;
            }
            stamp = db.event_stamp(tenant, &id).await?;
        }
        let Some(stamp) = stamp.filter(|stamp| *stamp >= search.first) else { return Ok(None) };
        let stored = db.load_event(tenant, stamp).await?;
        db.commit().await?;
        let Some(stored) = stored.filter(|stored| (search.takes_type)(&stored.header.event_type)) else {
            return Ok(None);
        };
        // The event is found also if its payload cannot be shown.
        let payload = self.packs.payload(&stored.header, stored.payload).await.ok().flatten();
        Ok(Some(Hit::new(stamp, Excerpt { field: "id".into(), text: stored.header.id }, payload.as_ref())))
    }

    async fn show_hits(&self, tenant: &TenantId, hits: Vec<Hit>) -> Result<Vec<ListedEvent>, Problem> {
        let mut hits = BTreeMap::from_iter(hits.into_iter().map(|hit| (hit.stamp, hit)));
        let stamps = Vec::from_iter(hits.keys().copied());
        let summaries = self.store.snapshot().await?.event_summaries(tenant, &stamps).await?;
        let listed = |summary: EventSummary| {
            let Hit { excerpt, preview, .. } = hits.remove(&summary.stamp)?;
            Some(ListedEvent { summary, excerpt: Some(excerpt), preview })
        };
        Ok(summaries.into_iter().filter_map(listed).collect())
    }
}

pub(crate) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(list_events))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Text {
    /// Text in an event's id, key, subjects or payload, in any letter case and with or without accents. A page can be
    /// short or empty and yet have a `next`.
    #[param(max_length = 255)]
    q: Option<String>,
}

/// List or search a tenant's events
///
/// With `endpoint` or `status`, it finds the events that have such a delivery.
#[utoipa::path(get, path = "/v1/tenants/{tenant}/events", tag = "Events", params(Text, LogFilter, Paging),
    responses((status = 200, body = EventPage)))]
async fn list_events(
    State(api): State<Api>,
    who: Principal,
    TenantPath(tenant): TenantPath,
    Query(Text { q }): Query<Text>,
    Query(filter): Query<LogFilter>,
    Query(paging): Query<Paging>,
) -> Result<Reply<EventPage>, Problem> {
    api.list_or_search_events(&who, &tenant, &q.unwrap_or_default(), &filter, &paging).await.map(Reply)
}
