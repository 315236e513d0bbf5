//! Stops what a faulty publisher sent. The form only counts the events, and what it counted is then confirmed.

use minijinja::Value;
use pombo_access::{Need, Problem};
use pombo_api::NewRetraction;
use pombo_core::{Invalid, Time};

use crate::form::Form;
use crate::mistake::Mistake;
use crate::templates::data;
use crate::visit::Visit;
use crate::visitor::Reply;

pub async fn list(visit: Visit) -> Reply {
    page(&visit, None, None).await
}

pub async fn count(visit: Visit) -> Reply {
    let (counted, mistake) = Mistake::split(dry_run(&visit).await)?;
    page(&visit, counted, mistake).await
}

pub async fn start(visit: Visit) -> Reply {
    visit.who.require(Need::Administer, None)?;
    visit.api().retract(&visit.who, &read(&visit.form)?).await?;
    visit.redirect("/retractions?done=retracting")
}

async fn dry_run(visit: &Visit) -> Result<Value, Problem> {
    visit.who.require(Need::Administer, None)?;
    let scope = read(&visit.form)?;
    Ok(data! { estimate => visit.api().estimate_retraction(&visit.who, &scope).await?, scope })
}

/// The period ends now at the latest, so that confirming it later stops no event that came after the count.
fn read(form: &Form) -> Result<NewRetraction, Invalid> {
    let now = Time::now();
    Ok(NewRetraction {
        since: form.time("since")?.ok_or_else(|| Invalid::new("since", "is required"))?,
        until: Some(form.time("until")?.unwrap_or(now).min(now)),
        tenant: form.optional("tenant"),
        event_type: form.optional("type"),
        dry_run: false,
    })
}

async fn page(visit: &Visit, counted: Option<Value>, mistake: Option<Mistake>) -> Reply {
    visit.who.require(Need::Read, None)?;
    let page = visit.api().retractions(&visit.who, &visit.paging()).await?;
    visit.show_form("fleet/retractions", &visit.form, mistake, data! { page, counted })
}
