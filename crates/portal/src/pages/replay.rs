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
    // A delivery counts as failed only once its retries have run out, which can be days after its event.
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

pub async fn cancel(visit: EndpointVisit) -> Reply {
    visit.api().cancel_replay(&visit.who, Some(&visit.tenant), visit.segment("replay")).await?;
    visit.redirect_in_endpoint("/replay")
}

async fn page(visit: &EndpointVisit, form: &Form, mistake: Option<Mistake>) -> Reply {
    let latest = Paging { limit: Some(LATEST_REPLAYS), cursor: None };
    let mut replays = visit.api().replays(&visit.who, Some(&visit.tenant), &latest).await?.data;
    replays.retain(|replay| replay.endpoint_id.as_deref() == Some(visit.id()));
    visit.show_form("endpoint/replay", form, mistake, data! { replays })
}
