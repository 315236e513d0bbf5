//! Sends an endpoint its events since some time again, and shows how far that has got.

use pombo_api::{Paging, ReplayRange, ReplayTarget};
use pombo_core::Time;

use crate::form::Form;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::EndpointVisit;
use crate::visitor::Reply;

/// How many of the tenant's latest replays are searched for those of the endpoint.
const LATEST_REPLAYS: u32 = 100;

pub async fn show(visit: EndpointVisit) -> Reply {
    // A delivery can fail for days after its event.
    let since = Time::now() - visit.api().store.retention();
    page(&visit, &Form::default().with("since", Some(since)).with("only", Some("failed")), None).await
}

pub async fn start(visit: EndpointVisit) -> Reply {
    let started = async {
        visit.form.required("since")?;
        let range =
            ReplayRange { since: visit.form.time("since")?, until: None, only: visit.form.choice("only")? };
        let target = ReplayTarget::Endpoint(&visit.tenant, visit.id());
        visit.api().start_replay(&visit.who, target, range).await
    };
    match started.await {
        Ok(_) => visit.redirect_in_endpoint("/replay"),
        Err(problem) => page(&visit, &visit.form, Some(Mistake::of(problem)?)).await,
    }
}

pub async fn recover(visit: EndpointVisit) -> Reply {
    visit.api().recover(&visit.who, &visit.tenant, visit.id(), None).await?;
    visit.redirect_in_endpoint("/replay?done=recovering")
}

pub async fn cancel(visit: EndpointVisit) -> Reply {
    visit.api().cancel_replay(&visit.who, Some(&visit.tenant), visit.segment("replay")).await?;
    visit.redirect_in_endpoint("/replay")
}

async fn page(visit: &EndpointVisit, form: &Form, mistake: Option<Mistake>) -> Reply {
    let latest = Paging { limit: Some(LATEST_REPLAYS), cursor: None };
    let mut replays = visit.api().replays(&visit.who, Some(&visit.tenant), &latest).await?.data;
    // An older replay was of a deleted endpoint that had the same id.
    let created_at = visit.endpoint.view.created_at;
    replays.retain(|replay| {
        replay.endpoint_id.as_deref() == Some(visit.id()) && replay.created_at >= created_at
    });
    visit.show_form("endpoint/replay", form, mistake, data! { replays })
}
