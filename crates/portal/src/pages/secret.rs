//! An endpoint's secret, and how a receiver checks signatures with it. Creating an endpoint leads to this page.

use std::time::Duration;

use pombo_api::Rotation;

use super::test_event;
use crate::escape::encoded;
use crate::snippets;
use crate::templates::data;
use crate::visit::EndpointVisit;
use crate::visitor::Reply;

/// A message is signed when it is sent, and may lie in its queue or bucket for years before it is verified.
const WAIT_IN_A_SERVICE: Duration = Duration::from_hours(3650 * 24);

pub async fn show(visit: EndpointVisit) -> Reply {
    page(&visit, None).await
}

/// Answers with the page itself, since the token cannot be read again.
pub async fn replace_pull_token(visit: EndpointVisit) -> Reply {
    let issued = visit.api().replace_pull_token(&visit.who, &visit.tenant, visit.id()).await?;
    page(&visit, Some(issued.pull_token)).await
}

async fn page(visit: &EndpointVisit, pull_token: Option<String>) -> Reply {
    let api = visit.api();
    let endpoint = &visit.endpoint.view;
    let mut secret = None;
    if visit.query.has("reveal") {
        secret = Some(api.reveal_endpoint_secret(&visit.who, &visit.tenant, visit.id()).await?.secret);
    }
    let profile = api.profiles.get(&endpoint.profile)?;
    let mut signature = profile.definition.signature.clone();
    if endpoint.kind.is_service() {
        signature.tolerance = WAIT_IN_A_SERVICE;
    }
    let page = data! {
        secret,
        pull_token,
        pull_url => api.link(&format!("/v1/tenants/{}/endpoints/{}", encoded(visit.tenant.as_str()), encoded(visit.id()))),
        signature_header => profile.definition.signature.header,
        timeout => profile.definition.timeout.as_secs_f64(),
        retries => profile.retry.iter().map(|delay| delay.as_secs_f64()).collect::<Vec<_>>(),
        snippets => snippets::verifying(&signature, endpoint.public_key.is_some()),
        types => test_event::types(visit).await?,
        tested => (),
    };
    visit.show_form("endpoint/secret", &visit.form, None, page)
}

pub async fn rotate(visit: EndpointVisit) -> Reply {
    let rotation = Rotation { overlap_seconds: visit.form.number("overlap_seconds")?, ..Rotation::default() };
    visit.api().rotate_secret(&visit.who, &visit.tenant, visit.id(), rotation).await?;
    visit.redirect_in_endpoint("/secret?reveal=1&done=rotated")
}

pub async fn end_overlap(visit: EndpointVisit) -> Reply {
    visit.api().end_overlap(&visit.who, &visit.tenant, visit.id()).await?;
    visit.redirect_in_endpoint("/secret?done=overlap-ended")
}
