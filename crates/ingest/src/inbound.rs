//! `POST /in/{connection}`: a customer's system sends the platform a notice, signed in its tenant's profile.

use axum::body::Body;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use pombo_access::extract::Path;
use pombo_access::{Caller, Problem};
use pombo_core::event::NewEvent;
use pombo_core::ids::check_name;
use pombo_core::json::check_depth;
use pombo_core::notice::{INBOUND_RECEIVED, Inbound};
use pombo_core::profile::Profile;
use pombo_core::{Json, TenantId, Time};
use sha2::{Digest, Sha256};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::state::{Answer, HttpState, conclude};
use crate::submission::Accepted;

pub(crate) fn routes() -> OpenApiRouter<HttpState> {
    OpenApiRouter::new().routes(routes!(receive))
}

/// Receive a signed notice
///
/// Takes any JSON, signed with the connection's secret as the tenant's profile signs. It becomes a
/// `pombo.inbound.received` event of `_platform`. A request with the same signed id, or where the scheme signs none,
/// the same signed request, is a duplicate. Each process takes 100 requests a second for a connection.
#[utoipa::path(post, path = "/in/{connection}", tag = "Publishing", request_body = Json, security(()),
    params(("connection" = String, Path)), responses((status = 202, description = "Stored", body = Accepted)))]
async fn receive(
    State(state): State<HttpState>,
    Path(id): Path<String>,
    parts: Parts,
    body: Body,
) -> Answer<Accepted> {
    let ingest = &state.0.ingest;
    let counts = &state.0.inbound_counts;
    ingest.authenticator.limit_stranger(Caller::address(&parts))?;
    let connection = ingest.management.db().await?.inbound_connection(&id).await?;
    let connection = connection.ok_or_else(|| Problem::unauthorized("there is no such connection"))?;
    let profile = ingest.profiles.get(connection.profile.as_ref().unwrap_or(&ingest.default_profile))?;
    let (body, memory) = state.0.inbound_bodies.read(body, Some(connection.tenant.as_str())).await?;

    let identity =
        verify(profile, &connection.secret, &parts.headers, &body).inspect_err(|_| counts.rejected.inc())?;
    // The rate is checked after the signature, so that a stranger who knows the URL cannot use up the connection's
    // rate.
    state.0.connection_rate.check(&id)?;
    let body = Json::parse(&body).inspect_err(|_| counts.rejected.inc())?;
    check_depth("", body.as_str())?;

    let data =
        Json::of(&Inbound { tenant: &connection.tenant, connection: &id, id: identity.senders_id(), body });
    let mut event = NewEvent::raised(TenantId::platform(), identity.event_id(&id), INBOUND_RECEIVED, data);
    // With the tenant as its subject, the event is found when the tenant is erased.
    event.subjects = vec![connection.tenant.to_string()];
    let mut results = conclude(state.0.writer.write(event.into(), memory).await?, counts, |_, cause| cause)?;
    Ok((StatusCode::ACCEPTED, axum::Json(results.remove(0))))
}

/// What makes a second request a repeat of the first. Only what is signed will do, or a replay could pass for new.
enum Identity {
    /// The sender's id, which stays the same when it signs a retry.
    Id(String),
    /// A digest of the time and the body. The signature's header would not do, since it has many spellings.
    Digest(String),
}

impl Identity {
    fn senders_id(&self) -> Option<&str> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }

    fn event_id(&self, connection: &str) -> String {
        let (Self::Id(text) | Self::Digest(text)) = self;
        let plain = format!("{connection}_{text}");
        if check_name("", &plain).is_ok() {
            plain
        } else {
            format!("{connection}_{}", digest(&[text.as_bytes()]))
        }
    }
}

fn digest(parts: &[&[u8]]) -> String {
    hex::encode(&parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize()[..16])
}

fn verify(profile: &Profile, secret: &str, headers: &HeaderMap, body: &[u8]) -> Result<Identity, Problem> {
    let key = profile.inbound_key(secret).map_err(Problem::unauthorized)?;
    let signature = &profile.definition.signature;
    if !headers.contains_key(&signature.header) {
        return Err(Problem::unauthorized(format!("the header {} is missing", signature.header)));
    }
    let signed = signature.verify(&key, headers, body, Time::now()).map_err(Problem::unauthorized)?;
    Ok(match signed.id {
        "" => Identity::Digest(digest(&[format!("\n{}\n", signed.timestamp).as_bytes(), body])),
        id => Identity::Id(id.to_owned()),
    })
}
