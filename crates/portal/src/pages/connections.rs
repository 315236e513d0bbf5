//! Inbound connections: the addresses to which a tenant's own systems send signed notices.

use pombo_api::NewConnection;

use crate::mistake::Mistake;
use crate::snippets;
use crate::templates::data;
use crate::visit::{TenantVisit, WHOLE_LIST};
use crate::visitor::Reply;

pub async fn list(visit: TenantVisit) -> Reply {
    page(&visit, None).await
}

pub async fn create(visit: TenantVisit) -> Reply {
    let created = async {
        let new = NewConnection { name: visit.form.required("name")?, secret: None };
        visit.api().create_connection(&visit.who, &visit.tenant, new).await
    };
    match created.await {
        Ok(connection) => visit.redirect_in_tenant(&format!("/connections?reveal={}", connection.id)),
        Err(problem) => page(&visit, Some(Mistake::of(problem)?)).await,
    }
}

pub async fn delete(visit: TenantVisit) -> Reply {
    visit.api().delete_connection(&visit.who, &visit.tenant, visit.segment("id")).await?;
    visit.redirect_in_tenant("/connections?done=connection-deleted")
}

async fn page(visit: &TenantVisit, mistake: Option<Mistake>) -> Reply {
    let api = visit.api();
    let who = &visit.who;
    let tenant = &visit.tenant;
    let mut secret = None;
    if let Some(id) = visit.query.optional("reveal") {
        secret = Some(api.reveal_connection_secret(who, tenant, &id).await?.secret);
    }
    let connections = api.connections(who, tenant, &WHOLE_LIST).await?.data;
    let signature = &visit.tenant_profile()?.definition.signature;
    let page = data! {
        connections,
        secret,
        signature,
        digest => signature.digest_form(),
        tolerance => signature.tolerance.as_secs_f64(),
        snippets => snippets::signing(signature),
    };
    visit.show_form("connections", &visit.form, mistake, page)
}
