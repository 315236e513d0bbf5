//! The portal. `browser` takes its journeys in Chromium and Firefox, and the rest check the server with plain requests.

mod account;
mod alerts;
mod audit;
mod branding;
mod browser;
mod catalogue;
mod claims;
mod endpoints;
mod forms;
mod lists;
mod log;
mod operator;
mod plans;
mod recovery;
mod retractions;
mod sessions;
mod snippets;
mod ways;

use pombo_testkit::{Answer, http, until};
use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{Scene, merged, text};

/// Someone with a session, and a browser that runs no script.
struct Reader {
    origin: String,
    cookie: String,
    csrf: String,
}

async fn link(scene: &Scene, session: Value) -> String {
    let fields = merged(json!({"user": "ana", "role": "admin"}), session);
    text(&scene.api.post("/v1/tenants/acme/portal-sessions", fields).await.expect(201)["url"]).to_owned()
}

async fn sign_in(scene: &Scene, key: &str) -> Answer {
    Answer::to(http().post(format!("{}/portal/sign-in", scene.pombo.url())).form(&[("key", key)])).await
}

impl Reader {
    async fn of_acme(scene: &Scene, session: Value) -> Self {
        Self::let_in_by(scene, Answer::to(http().post(link(scene, session).await)).await).await
    }

    async fn with_key(scene: &Scene, key: &str) -> Self {
        Self::let_in_by(scene, sign_in(scene, key).await).await
    }

    async fn let_in_by(scene: &Scene, answer: Answer) -> Self {
        let lines = answer.headers.get_all(SET_COOKIE).iter().map(|line| line.to_str().unwrap());
        let cookie = lines.filter_map(|line| line.split(';').next()).collect::<Vec<_>>().join("; ");
        let reader = Self { origin: scene.pombo.url(), cookie, csrf: String::new() };
        let csrf = between(&reader.page("/t/acme").await, r#"name="csrf" value=""#, "\"").to_owned();
        Self { csrf, ..reader }
    }

    /// `path` is within the portal.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        http().request(method, format!("{}/portal{path}", self.origin)).header(COOKIE, &self.cookie)
    }

    async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    async fn page(&self, path: &str) -> String {
        let answer = self.get(path).await;
        assert_eq!(answer.status, 200, "{path}: {}", answer.text);
        answer.text
    }

    /// Waits until a page has these words, and gives it.
    async fn page_with(&self, path: &str, words: &str) -> String {
        until(words, async || self.page(path).await.contains(words)).await;
        self.page(path).await
    }

    async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let fields = [fields, &[("csrf", self.csrf.as_str())]].concat();
        Answer::to(self.request(Method::POST, path).form(&fields)).await
    }

    /// Posts a form that must be accepted, and gives the page that follows.
    async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let answer = self.post(path, fields).await;
        assert_eq!(answer.status, 303, "{path}: {}", answer.text);
        self.page(answer.headers[LOCATION].to_str().unwrap().strip_prefix("/portal").unwrap()).await
    }
}

fn page_of(endpoint: &Value, rest: &str) -> String {
    format!("/t/acme/endpoints/{}{rest}", text(&endpoint["id"]))
}

#[track_caller]
fn between<'a>(html: &'a str, start: &str, end: &str) -> &'a str {
    let found = html.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    found.unwrap_or_else(|| panic!("no `{start}` in {html}")).0
}

/// The text of a block of code.
#[track_caller]
fn code(html: &str, id: &str) -> String {
    unescaped(between(html, &format!(r#"id="{id}"><code>"#), "</code>"))
}

fn unescaped(html: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];
    entities.into_iter().fold(html.to_owned(), |text, (entity, character)| text.replace(entity, character))
}

#[track_caller]
fn assert_shows(html: &str, words: &str) {
    assert!(html.contains(words), "no `{words}` in {html}");
}

#[track_caller]
fn assert_lacks(html: &str, words: &str) {
    assert!(!html.contains(words), "`{words}` in {html}");
}

/// The value of a page's first field of this name.
#[track_caller]
fn value(html: &str, name: &str) -> String {
    unescaped(between(between(html, &format!(r#" name="{name}""#), ">"), r#"value=""#, "\""))
}
