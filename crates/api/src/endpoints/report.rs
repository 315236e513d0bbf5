//! Tells the audit log and the platform of a change to an endpoint.

use pombo_access::{Principal, Problem};
use pombo_core::Json;
use pombo_core::endpoint::Record;
use pombo_core::notice::EndpointChanged;
use pombo_store::Db;
use serde_json::json;
use url::Url;

use super::EndpointFields;
use crate::audit::audit;
use crate::fields::differences;

#[derive(Clone, Copy)]
pub(super) enum Happened<'a> {
    Created,
    /// With the names of the fields that changed.
    Updated(&'a [String]),
    Deleted,
}

pub(super) async fn report(
    db: &mut Db,
    who: &Principal,
    endpoint: &Record,
    what: Happened<'_>,
) -> Result<(), Problem> {
    let (verb, changed) = match what {
        Happened::Created => ("created", &[][..]),
        Happened::Updated(changed) => ("updated", changed),
        Happened::Deleted => ("deleted", &[][..]),
    };
    let action = match changed {
        [only] if only == "paused" && endpoint.condition.paused => "paused",
        [only] if only == "paused" => "resumed",
        _ => verb,
    };
    // The rest of a URL can hold a token.
    let mut detail = json!({"host": endpoint.host(), "description": endpoint.settings.description});
    if !changed.is_empty() {
        detail["changed"] = changed.into();
    }
    let action = format!("endpoint.{action}");
    audit(db, who, Some(&endpoint.tenant), &action, Some(&endpoint.id), Some(Json::of(&detail))).await?;
    notify(db, who, endpoint, verb, changed).await
}

/// The platform knows of its own changes, so only a customer's raise a notice.
pub(super) async fn notify(
    db: &mut Db,
    who: &Principal,
    endpoint: &Record,
    verb: &str,
    changed: &[String],
) -> Result<(), Problem> {
    if who.is_customer() {
        let Record { tenant, id, settings, .. } = endpoint;
        let metadata = settings.metadata.as_ref();
        let notice = EndpointChanged { tenant, endpoint_id: id, actor: &who.actor(), changed, metadata };
        db.notify(tenant, &format!("pombo.endpoint.{verb}"), &Json::of(&notice)).await?;
    }
    Ok(())
}

/// The names of the fields that differ, without their values, since a value may be a credential.
pub(super) fn changed_fields(old: &Record, new: &Record) -> Vec<String> {
    let [old, new] = [old, new].map(|record| {
        let Record { url, credentials, condition, .. } = record;
        EndpointFields {
            url: Some(format!("{:?} {:?}", credentials.basic, url.as_ref().map(Url::as_str))),
            aws: credentials.aws.clone(),
            headers: Some(credentials.headers.clone()),
            secret: Some(credentials.secret.clone()),
            paused: (!condition.disabled || condition.paused).then_some(condition.paused),
            oauth2: credentials.oauth2.clone(),
            client_certificate: credentials.client_certificate.clone(),
            ..EndpointFields::of(record)
        }
    });
    differences(&old, &new)
}
