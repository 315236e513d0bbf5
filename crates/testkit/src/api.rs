//! A client of the HTTP API, with short forms of the calls that most tests make.

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::redirect::Policy;
use reqwest::{Body, Client, Method, RequestBuilder};
use serde_json::Value;

use crate::eventually;

/// A plain HTTP client that follows no redirect and uses no proxy.
pub fn http() -> Client {
    Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only([]).build().unwrap()
}

#[derive(Clone)]
pub struct Api {
    client: Client,
    base: String,
    key: String,
}

impl Api {
    pub fn new(base: &str, key: &str) -> Self {
        Self { client: http(), base: base.into(), key: key.into() }
    }

    /// A client of the same server, with another key or token.
    #[must_use]
    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.into(), ..self.clone() }
    }

    /// Any other request. Send it with [`Answer::to`].
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.base)).bearer_auth(&self.key)
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::POST, path).json(&body)).await
    }

    /// Posts exactly these bytes, labelled as JSON.
    pub async fn post_raw(&self, path: &str, body: impl Into<Body>) -> Answer {
        Answer::to(self.request(Method::POST, path).header(CONTENT_TYPE, "application/json").body(body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::DELETE, path)).await
    }

    /// Creates an endpoint, and returns it with its `id` and `secret`.
    pub async fn create_endpoint(&self, tenant: &str, endpoint: Value) -> Value {
        self.post(&format!("/v1/tenants/{tenant}/endpoints"), endpoint).await.expect(201)
    }

    /// Posts one event, which must be accepted.
    pub async fn send(&self, event: Value) -> Value {
        self.post("/v1/events", event).await.expect(202)
    }

    /// Every item of a list, through all of its pages.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let mut items = Vec::new();
        let mut request = self.request(Method::GET, path);
        loop {
            let page = Answer::to(request).await.expect(200);
            items.extend_from_slice(page["data"].as_array().unwrap());
            let Some(cursor) = page["next"].as_str() else { return items };
            request = self.request(Method::GET, path).query(&[("cursor", cursor)]);
        }
    }

    /// Waits until the newest delivery of an event is as `wanted`, and returns it with its attempts.
    pub async fn wait_for_delivery(
        &self,
        tenant: &str,
        event: &str,
        wanted: impl Fn(&Value) -> bool,
    ) -> Value {
        let path = format!("/v1/tenants/{tenant}/deliveries");
        let mut last = Value::Null;
        eventually(&format!("the delivery of {event}"), async || {
            let page =
                Answer::to(self.request(Method::GET, &path).query(&[("event", event)])).await.expect(200);
            let delivery = self.get(&format!("{path}/{}", page["data"][0]["id"].as_str()?)).await.expect(200);
            if delivery != last {
                // The test harness shows this only if the test fails.
                println!("delivery of {event}: {:.2000}", delivery.to_string());
                last = delivery.clone();
            }
            Some(delivery).filter(&wanted)
        })
        .await
    }

    pub async fn wait_for_status(&self, tenant: &str, event: &str, status: &str) -> Value {
        self.wait_for_delivery(tenant, event, |delivery| delivery["status"] == status).await
    }

    /// Waits until at least `count` attempts are in the log.
    pub async fn wait_for_attempts(&self, tenant: &str, event: &str, count: usize) -> Value {
        self.wait_for_delivery(tenant, event, |delivery| {
            delivery["attempts"].as_array().unwrap().len() >= count
        })
        .await
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        Self { status, headers, text: String::from_utf8(response.bytes().await.unwrap().into()).unwrap() }
    }

    /// Asserts the status, and returns the JSON body, or `null` if there is no body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        if self.text.is_empty() { Value::Null } else { serde_json::from_str(&self.text).unwrap() }
    }

    /// Asserts an RFC 9457 problem with this status, which mentions `words`.
    #[track_caller]
    pub fn expect_problem(&self, status: u16, words: &str) {
        let problem = self.expect(status);
        assert_eq!(problem["status"], status);
        assert!(problem["code"].is_string(), "{problem} has no code");
        assert_eq!(self.headers[CONTENT_TYPE], "application/problem+json");
        assert!(self.text.contains(words), "no `{words}` in {}", self.text);
    }

    /// Asserts a 422 problem that blames `field`, or something inside it.
    #[track_caller]
    pub fn expect_field(&self, field: &str) {
        let problem = self.expect(422);
        let inside = problem["field"].as_str().and_then(|blamed| blamed.strip_prefix(field));
        assert!(
            inside.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '['])),
            "not {field}: {problem}"
        );
    }
}
