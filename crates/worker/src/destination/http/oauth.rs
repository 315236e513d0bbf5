//! Bearer tokens from the OAuth2 client-credentials grant, fetched under the same address rules as the endpoint.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Request};
use http_body_util::Full;
use moka::sync::Cache;
use pombo_core::EndpointKey;
use pombo_core::address::parse_url;
use pombo_core::delivery::Cause;
use pombo_core::endpoint::{OAuth2, basic_authorization};
use pombo_core::mask::{hide_credentials, query_values};
use serde_json::Value;
use tokio::sync::Mutex;
use url::{Url, form_urlencoded};

use super::pools::Pool;
use super::reply::Reply;
use crate::destination::answer::Connection;
use crate::dial::{Deadline, Failure};

const MAX_RESPONSE_BYTES: usize = 64 << 10;
const MAX_ERROR_LENGTH: usize = 250;
/// Also the lifetime of a token that does not state one.
const MAX_LIFETIME: Duration = Duration::from_secs(3600);

pub struct Token {
    pub header: HeaderValue,
    renew_at: Instant,
    is_retired: AtomicBool,
}

impl Token {
    /// For when the receiver has refused the token. The many requests that learn so at once cause one renewal.
    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::Relaxed);
    }

    fn is_usable(&self) -> bool {
        Instant::now() < self.renew_at && !self.is_retired.load(Ordering::Relaxed)
    }
}

/// How the client proves itself to the token server.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Method {
    /// `client_secret_basic`, for which RFC 6749 has the id and the secret form-encoded.
    #[default]
    Basic,
    /// `client_secret_post`.
    Post,
    /// `client_secret_basic` without that encoding, which many servers never undo.
    PlainBasic,
}

#[derive(Default)]
struct Entry {
    token: Option<Arc<Token>>,
    /// The method that last worked.
    method: Method,
}

/// An entry is locked while its token is fetched, so that the other requests wait for that one.
pub struct Tokens(Cache<(EndpointKey, OAuth2), Arc<Mutex<Entry>>>);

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
        pool: &Pool,
        deadline: Deadline,
    ) -> Result<Arc<Token>, Failure> {
        let entry = self.0.get_with((endpoint, grant.clone()), Arc::default);
        let token = match deadline.bound(entry.lock()).await {
            Some(mut entry) => match entry.token.as_ref().filter(|token| token.is_usable()) {
                Some(token) => Ok(token.clone()),
                None => Box::pin(entry.renew(grant, pool, deadline)).await,
            },
            None => Err(pool.dialler.blame_wait(deadline).await),
        };
        token.map_err(|failure| Failure {
            cause: Cause::Oauth,
            message: format!("No OAuth2 token could be had from the token URL. {failure}"),
            ours: failure.ours,
            met_stale_connection: false,
        })
    }
}

impl Entry {
    async fn renew(
        &mut self,
        grant: &OAuth2,
        pool: &Pool,
        deadline: Deadline,
    ) -> Result<Arc<Token>, Failure> {
        let unusable = |problem: String| Failure::new(Cause::Oauth, problem);
        let url = parse_url("", &grant.token_url).map_err(|_| unusable("It is not a valid URL.".into()))?;
        let mut methods = vec![Method::Basic, Method::Post];
        methods.extend(
            (pair(grant, Method::Basic) != pair(grant, Method::PlainBasic)).then_some(Method::PlainBasic),
        );
        methods.sort_by_key(|method| *method != self.method);

        let mut refusals = Vec::new();
        for method in methods {
            let ask = |connection| {
                pool.exchange(request(&url, grant, method), connection, deadline, MAX_RESPONSE_BYTES)
            };
            let reply = match ask(Connection::Pooled).await {
                Err(failure) if failure.met_stale_connection => ask(Connection::New).await?,
                reply => reply?,
            };
            let answer: Value = pombo_core::json::decode(&reply.body).unwrap_or_default();
            if let Some(token) = token_in(&answer).filter(|_| reply.status.is_success()) {
                self.method = method;
                return Ok(self.token.insert(Arc::new(token)).clone());
            }
            refusals.push(refusal(&reply, &answer, &url, grant));
            // These statuses say nothing about the method.
            if matches!(reply.status.as_u16(), 300..400 | 404 | 429 | 502..=504) {
                break;
            }
        }
        refusals.dedup();
        let refusals = refusals.join(", and then, with the secret sent another way, ");
        Err(unusable(format!("It answered {refusals}: check the client's id, secret and scope.")))
    }
}

fn token_in(answer: &Value) -> Option<Token> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", answer["access_token"].as_str()?)).ok()?;
    header.set_sensitive(true);
    let expires_in = &answer["expires_in"];
    let seconds = expires_in.as_f64().or_else(|| expires_in.as_str()?.trim().parse().ok());
    let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let lifetime = lifetime.unwrap_or(MAX_LIFETIME).min(MAX_LIFETIME);
    Some(Token { header, renew_at: Instant::now() + lifetime * 9 / 10, is_retired: AtomicBool::new(false) })
}

/// The status with the server's own words, which may repeat what it was sent.
fn refusal(reply: &Reply, answer: &Value, url: &Url, grant: &OAuth2) -> String {
    let words: Vec<&str> =
        ["error", "error_description"].iter().filter_map(|key| answer[key].as_str()).collect();
    if words.is_empty() {
        let lack = if reply.status.is_success() { " without an `access_token` in JSON" } else { "" };
        return format!("{}{lack}", reply.status);
    }
    let encoded_secret = encoded(&grant.client_secret);
    let secrets =
        [grant.client_secret.as_bytes(), encoded_secret.as_bytes()].into_iter().chain(query_values(url));
    let words = words.join(": ");
    let shown = hide_credentials(words.as_bytes(), false, &secrets.map(Cow::from).collect::<Vec<_>>());
    format!("{} ({:.MAX_ERROR_LENGTH$})", reply.status, String::from_utf8_lossy(&shown))
}

fn request(url: &Url, grant: &OAuth2, method: Method) -> Request<Full<Bytes>> {
    let is_posted = method == Method::Post;
    let fields = [
        ("grant_type", Some("client_credentials")),
        ("scope", grant.scope.as_deref()),
        ("audience", grant.audience.as_deref()),
        ("client_id", is_posted.then_some(&grant.client_id)),
        ("client_secret", is_posted.then_some(&grant.client_secret)),
    ];
    let form = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields.into_iter().filter_map(|(name, value)| Some((name, value?))))
        .finish();
    let mut request = Request::post(url.as_str())
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        .header(ACCEPT, "application/json")
        .header(USER_AGENT, "Pombo");
    if !is_posted {
        request = request.header(AUTHORIZATION, basic_authorization(&pair(grant, method)));
    }
    request.body(form.into()).expect("`parse_url` has checked the URL")
}

fn pair(grant: &OAuth2, method: Method) -> String {
    match method {
        Method::Basic => format!("{}:{}", encoded(&grant.client_id), encoded(&grant.client_secret)),
        Method::Post | Method::PlainBasic => format!("{}:{}", grant.client_id, grant.client_secret),
    }
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
