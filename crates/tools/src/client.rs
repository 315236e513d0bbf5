//! A client of the HTTP API, which waits out a restart or a rate limit.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use pombo_core::Json;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Method, Request, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

/// How long a call is repeated through an outage.
const RETRY_TIMEOUT: Duration = Duration::from_secs(60);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct Server {
    /// Where Pombo is
    #[arg(long, global = true, env = "POMBO_URL", default_value = "http://127.0.0.1:8080")]
    url: String,
    /// An API key; failing that, POMBO_ADMIN_KEY. Other users of a machine can read an argument, but not a variable
    #[arg(long, global = true, env = "POMBO_API_KEY", hide_env_values = true)]
    key: Option<String>,
}

impl Server {
    pub fn client(&self) -> anyhow::Result<Client> {
        let mut keys = self.key.clone().into_iter().chain(std::env::var("POMBO_ADMIN_KEY"));
        let key = keys.find(|key| !key.trim().is_empty());
        Client::new(&self.url, &key.context("an API key is needed: set POMBO_API_KEY, or give --key")?)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot reach {peer} at {origin}: {cause}")]
    Unreachable { peer: &'static str, origin: String, cause: String },
    #[error("the server answered {status}: {}", problem.detail)]
    Refused { status: StatusCode, problem: Problem },
    #[error("{origin} answered {status}, but not as {peer} does; check its URL")]
    Stranger { peer: &'static str, origin: String, status: StatusCode },
}

/// `None` in the place of a 404.
pub fn if_found<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(Error::Refused { status: StatusCode::NOT_FOUND, .. }) => Ok(None),
        other => other.map(Some),
    }
}

#[derive(Debug, Deserialize)]
pub struct Problem {
    pub detail: String,
    pub field: Option<String>,
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    /// What the server is called in errors.
    peer: &'static str,
    /// The segments that each path starts with.
    prefix: &'static [&'static str],
    has_answered: AtomicBool,
}

impl Client {
    pub fn new(url: &str, key: &str) -> anyhow::Result<Self> {
        let base = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.context("--url must look like http://127.0.0.1:8080 or https://pombo.example.com")?;
        let mut bearer: HeaderValue =
            format!("Bearer {}", key.trim()).parse().context("the key holds a control character")?;
        bearer.set_sensitive(true);
        let json = HeaderValue::from_static("application/json");
        let mut http = reqwest::Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer), (CONTENT_TYPE, json)]))
            .user_agent(concat!("pombo/", env!("CARGO_PKG_VERSION")))
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT);
        if base.scheme() == "http" {
            // A proxy would see the key. Plain HTTP needs no root certificates, which a machine may lack.
            http = http.no_proxy().tls_certs_only([]);
        }
        Ok(Self {
            http: http.build()?,
            base,
            peer: "Pombo",
            prefix: &["v1"],
            has_answered: AtomicBool::new(false),
        })
    }

    /// A client of Svix's API, which both `peer`s serve.
    pub fn of_svix_api(self, peer: &'static str) -> Self {
        Self { peer, prefix: &["api", "v1"], ..self }
    }

    /// A path is its segments after the prefix, as they are before any escaping.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Error> {
        self.call(Method::GET, self.url(path, query), None).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &[&str], body: &impl Serialize) -> Result<T, Error> {
        self.call(Method::POST, self.url(path, &[]), Some(Json::of(body))).await
    }

    pub async fn put<T: DeserializeOwned>(&self, path: &[&str], body: &impl Serialize) -> Result<T, Error> {
        self.put_with_query(path, &[], body).await
    }

    pub async fn put_with_query<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        body: &impl Serialize,
    ) -> Result<T, Error> {
        self.call(Method::PUT, self.url(path, query), Some(Json::of(body))).await
    }

    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.base.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .extend(self.prefix)
            .extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// A first call is repeated only if the server asks for that, so a wrong URL fails at once. Any later call must be
    /// safe to repeat.
    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: Option<Json>,
    ) -> Result<T, Error> {
        let began = Instant::now();
        let mut waits = pombo_tasks::backoff();
        let origin = url.origin().ascii_serialization();
        loop {
            let mut request = Request::new(method.clone(), url.clone());
            *request.body_mut() = body.as_ref().map(|body| body.as_str().to_owned().into());
            let (cause, asked_for) = match self.exchange(request).await {
                Ok(reply) if reply.is_outage() => (reply.cause(), reply.retry_after),
                Ok(reply) => {
                    self.has_answered.store(true, Ordering::Relaxed);
                    return reply.read(self.peer, origin);
                }
                Err(error) => (anyhow::Error::new(error).root_cause().to_string(), None),
            };
            let wait =
                asked_for.or_else(|| waits.next().filter(|_| self.has_answered.load(Ordering::Relaxed)));
            match wait.filter(|wait| *wait < RETRY_TIMEOUT.saturating_sub(began.elapsed())) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(Error::Unreachable { peer: self.peer, origin, cause }),
            }
        }
    }

    async fn exchange(&self, request: Request) -> reqwest::Result<Reply> {
        let response = self.http.execute(request).await?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let status = response.status();
        let retry_after = seconds.map(Duration::from_secs);
        Ok(Reply { status, retry_after, body: response.bytes().await?.into() })
    }
}

struct Reply {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

impl Reply {
    fn is_outage(&self) -> bool {
        self.status.is_server_error() || self.status == StatusCode::TOO_MANY_REQUESTS
    }

    fn problem(&self) -> Option<Problem> {
        // In Svix's API, the detail of a 422 is a list.
        let listed = || {
            let body: serde_json::Value = serde_json::from_slice(&self.body).ok()?;
            Some(Problem { detail: body["detail"][0]["msg"].as_str()?.to_owned(), field: None })
        };
        serde_json::from_slice(&self.body).ok().or_else(listed)
    }

    fn cause(&self) -> String {
        self.problem().map_or_else(|| format!("it answered {}", self.status), |problem| problem.detail)
    }

    fn read<T: DeserializeOwned>(self, peer: &'static str, origin: String) -> Result<T, Error> {
        let status = self.status;
        let answer = if status.is_success() {
            let body: &[u8] = if status == StatusCode::NO_CONTENT { b"null" } else { &self.body };
            serde_json::from_slice(body).ok().map(Ok)
        } else {
            self.problem().map(|problem| Err(Error::Refused { status, problem }))
        };
        answer.unwrap_or(Err(Error::Stranger { peer, origin, status }))
    }
}
