//! Makes a POST safe to repeat. The first call with an `Idempotency-Key` is made, and a later one gets its reply.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{FromRequestParts, MatchedPath, RawPathParams, Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use pombo_access::extract::{IdempotencyKey, read_body};
use pombo_access::{Authenticator, Caller, Code, Problem};
use pombo_core::ids;
use pombo_store::Store;
pub use pombo_store::idempotent_calls::KEYS_LAST;
use pombo_store::idempotent_calls::{Call, Claim};
use tokio::time::{Instant, sleep};

use crate::Api;
use crate::turns::{LONGEST_WAIT, tenant_in};

const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Repeats {
    store: Store,
    authenticator: Authenticator,
    refuses_another_body: bool,
}

impl Repeats {
    pub fn new(api: &Api) -> Self {
        Self {
            store: api.store.clone(),
            authenticator: api.authenticator.clone(),
            refuses_another_body: true,
        }
    }

    /// A key that comes back with another body gets the first reply too.
    pub fn whatever_the_body(self) -> Self {
        Self { refuses_another_body: false, ..self }
    }

    /// The reply that an earlier call got. `None` if this one is to be made.
    async fn earlier_reply(&self, call: &Call<'_>) -> Result<Option<Response>, Problem> {
        let give_up_at = Instant::now() + LONGEST_WAIT;
        while Instant::now() < give_up_at {
            let claim = self.store.db().await?.claim_call(call).await?;
            match claim {
                Claim::Granted => return Ok(None),
                Claim::UnderWay => sleep(LOOK_EVERY).await,
                Claim::Answered { is_same_body: false, .. } if self.refuses_another_body => {
                    return Err(Problem::of(
                        Code::Conflict,
                        "this `Idempotency-Key` came before with another body",
                    ));
                }
                Claim::Answered { status, reply, .. } => {
                    let status = StatusCode::from_u16(status).expect("it was a reply's status");
                    let headers = [(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-store")];
                    return Ok(Some((status, headers, reply).into_response()));
                }
            }
        }
        let detail = "a call with this `Idempotency-Key` is still under way; try again";
        Err(Problem::of(Code::Unavailable, detail).retry_after(Duration::from_secs(2)))
    }

    /// Keeps a success. After anything else the key is free, so that a corrected call can have it.
    async fn conclude(&self, key: &[u8], response: Response) -> Response {
        let (head, body) = response.into_parts();
        let reply = to_bytes(body, usize::MAX).await.expect("a POST's reply is in memory");
        let noting = async {
            let mut db = self.store.db().await?;
            if head.status.is_success() {
                db.keep_reply(key, head.status.as_u16(), &reply).await
            } else {
                db.release_call(key).await
            }
        };
        if let Err(error) = noting.await {
            tracing::warn!(%error, "could not keep a reply; a repeat of its call will be made again");
        }
        Response::from_parts(head, reply.into())
    }
}

/// Whether a POST to this route heeds the header. The others create nothing, and their replies hold payloads, which an
/// erasure would not find here.
pub(crate) fn takes_key(route: &str) -> bool {
    !["/pull", "/ack", "/preview", "/sign"].iter().any(|call| route.ends_with(call))
}

/// Middleware before the management calls.
pub async fn answer_repeats(
    State(repeats): State<Repeats>,
    path: Result<RawPathParams, RawPathParamsRejection>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let route = request.extensions().get::<MatchedPath>();
    if request.method() != Method::POST || !route.is_some_and(|route| takes_key(route.as_str())) {
        return Ok(next.run(request).await);
    }
    let header = IdempotencyKey::of(request.headers())?;
    let Some(header) = header.bytes() else { return Ok(next.run(request).await) };
    let (mut parts, body) = request.into_parts();
    let caller = Caller::from_request_parts(&mut parts, &()).await?;
    repeats.authenticator.authenticate(caller).await?;
    let key = ids::derive("call", &[caller.token.hash(), parts.uri.to_string().as_bytes(), header]);
    let tenant = tenant_in(&path).filter(|name| !name.contains('\0')).map(str::to_owned);
    let body = read_body(&parts, body).await?;

    // The usual reason for a repeat is that the caller has hung up, and the first call must end all the same.
    let calling = tokio::spawn(async move {
        let call = Call { key: key.as_bytes(), tenant: tenant.as_deref(), body: &body };
        if let Some(reply) = repeats.earlier_reply(&call).await? {
            return Ok(reply);
        }
        let response = next.run(Request::from_parts(parts, Body::from(body))).await;
        Ok(repeats.conclude(key.as_bytes(), response).await)
    });
    calling.await.expect("a call panicked")
}
