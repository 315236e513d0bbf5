//! Bearer tokens from the OAuth2 client-credentials grant, fetched under the same address rules as the endpoint.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Request};
use moka::sync::Cache;
use pombo_core::EndpointKey;
use pombo_core::address::parse_url;
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{OAuth2, basic_authorization};
use serde_json::Value;
use tokio::sync::Mutex;
use url::form_urlencoded;

use super::clients::Client;
use super::failure::Failure;
use super::reply::{Deadline, Reply};

const MAX_RESPONSE_BYTES: usize = 64 << 10;
/// Also the lifetime of a token that does not state one.
const MAX_LIFETIME: Duration = Duration::from_secs(3600);

pub struct Token {
    pub header: HeaderValue,
    renew_at: Instant,
    is_retired: AtomicBool,
}

impl Token {
    /// The receiver refused it. The many requests that learn so at once cause one renewal.
    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::Relaxed);
    }

    fn is_usable(&self) -> bool {
        Instant::now() < self.renew_at && !self.is_retired.load(Ordering::Relaxed)
    }
}

/// Locked while its token is fetched, so that the other requests wait for that one.
type Slot = Arc<Mutex<Option<Arc<Token>>>>;

pub struct Tokens(Cache<(EndpointKey, OAuth2), Slot>);

impl Default for Tokens {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(10_000).time_to_idle(MAX_LIFETIME).build())
    }
}

impl Tokens {
    pub async fn get(
        &self,
        endpoint: EndpointKey,
        grant: &OAuth2,
        client: &Client,
        deadline: Deadline,
    ) -> Result<Arc<Token>, Failure> {
        let slot = self.0.get_with((endpoint, grant.clone()), Slot::default);
        let token = async {
            let mut token = deadline.bound(slot.lock()).await?;
            match token.as_ref().filter(|token| token.is_usable()) {
                Some(token) => Ok(token.clone()),
                None => Ok(token.insert(Arc::new(fetch(grant, client, deadline).await?)).clone()),
            }
        };
        token.await.map_err(|failure: Failure| Failure {
            cause: Cause::Oauth,
            message: format!("No OAuth2 token could be had from the token URL. {failure}"),
            ..failure
        })
    }
}

async fn fetch(grant: &OAuth2, client: &Client, deadline: Deadline) -> Result<Token, Failure> {
    let unusable = |problem: &str| Failure::new(Cause::Oauth, problem);
    let request = request(grant).ok_or_else(|| unusable("It is not a valid URL."))?;
    let reply = Reply::to(request, client, deadline, MAX_RESPONSE_BYTES).await?;
    if !reply.status.is_success() {
        return Err(unusable(&format!(
            "It answered {}: check the client's id, secret and scope.",
            reply.status
        )));
    }
    let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let mut header = (answer["access_token"].as_str())
        .and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok())
        .ok_or_else(|| unusable("Its answer is not JSON with an `access_token`."))?;
    header.set_sensitive(true);
    let lifetime = answer["expires_in"].as_u64().map_or(MAX_LIFETIME, Duration::from_secs).min(MAX_LIFETIME);
    Ok(Token { header, renew_at: Instant::now() + lifetime * 9 / 10, is_retired: AtomicBool::new(false) })
}

fn request(grant: &OAuth2) -> Option<Request<http_body_util::Full<bytes::Bytes>>> {
    let fields = [
        ("grant_type", Some("client_credentials")),
        ("scope", grant.scope.as_deref()),
        ("audience", grant.audience.as_deref()),
    ];
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields.into_iter().filter_map(|(name, value)| Some((name, value?))))
        .finish();
    // RFC 6749 has each of the two form-encoded before they are joined.
    let [id, secret] = [&grant.client_id, &grant.client_secret]
        .map(|text| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>());
    Request::post(parse_url("", &grant.token_url).ok()?.as_str())
        .header(AUTHORIZATION, basic_authorization(&format!("{id}:{secret}")))
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        .header(ACCEPT, "application/json")
        .header(USER_AGENT, "Pombo")
        .body(form.into())
        .ok()
}
