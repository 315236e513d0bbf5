//! Who sent a request: their session, if they have one, and their language.
//!
//! A session's token comes in a cookie. In a frame, where a browser may refuse cookies, the script keeps it instead
//! and sends it as a bearer token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{ACCEPT_LANGUAGE, AUTHORIZATION, CONTENT_TYPE, COOKIE, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use cookie::Cookie;
use minijinja::value::Serde;
use minijinja::{Value, context};
use pombo_access::{Caller, Credential, Need, Principal, Problem, Token};
use pombo_core::ids::UNNAMED_USER;

use crate::form::Form;
use crate::language::Language;
use crate::mistake::Mistake;
use crate::site::Site;
use crate::templates::data;

pub const SESSION_COOKIE: &str = "pombo_session";
/// What the tokens of a browser's forms are made from. It outlasts a session, so that an open form does too.
pub const FORMS_COOKIE: &str = "pombo_forms";
/// The script sets this cookie when the reader picks a language.
const LANGUAGE_COOKIE: &str = "pombo_language";

pub type Reply = Result<Response, Problem>;

#[derive(Clone)]
pub struct Visitor {
    pub site: Arc<Site>,
    pub address: Option<IpAddr>,
    pub session: Option<Session>,
    /// The value of [`FORMS_COOKIE`].
    pub form_seed: Option<String>,
    pub query: Form,
    pub language: Language,
    has_picked_language: bool,
    /// What every template reads. Values are added as more becomes known of the visit.
    shared: Value,
}

#[derive(Clone)]
pub struct Session {
    pub who: Principal,
    pub token: Token,
    /// Every form carries this token, and no other site can work it out. It stays the same when the same user opens
    /// another link in the same browser.
    pub csrf: String,
}

/// Middleware before every page. It finds the visitor, and makes a page of any problem.
pub async fn receive(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let session = session(&site, &parts).await;
    let visitor = Visitor::new(site, &parts, session.clone().unwrap_or_default());
    let mut response = match session.and_then(|_| check_origin(&visitor.site, &parts)) {
        Ok(()) => {
            parts.extensions.insert(visitor.clone());
            next.run(Request::from_parts(parts, body)).await
        }
        Err(problem) => problem.into_response(),
    };
    let Some(problem) = response.extensions_mut().remove::<Problem>() else { return response };
    let page = data! { status => problem.status, reason => Mistake::of(problem).ok() };
    match visitor.render("problem", page) {
        Ok(html) => {
            response.headers_mut().remove(CONTENT_TYPE);
            (response.status(), response.headers().clone(), html).into_response()
        }
        Err(_) => response,
    }
}

async fn session(site: &Site, parts: &Parts) -> Result<Option<Session>, Problem> {
    let bearer =
        header(&parts.headers, AUTHORIZATION.as_str()).and_then(|value| value.strip_prefix("Bearer "));
    let Some(token) = bearer.map(str::to_owned).or_else(|| session_cookie(&parts.headers)) else {
        return Ok(None);
    };
    let seed = match bearer {
        // No other site can have a browser send a bearer token, so a frame's forms need no secret.
        Some(_) => String::new(),
        None => form_seed(&parts.headers).unwrap_or_else(|| first_form_seed(&token)),
    };
    match site.api.browser_user(&token, Caller::address(parts)).await {
        Ok(who) => Ok(Some(Session { csrf: form_token(&seed, &who), who, token: Token::new(&token) })),
        Err(problem) if problem.status == StatusCode::UNAUTHORIZED => Ok(None),
        Err(problem) => Err(problem),
    }
}

fn form_seed(headers: &HeaderMap) -> Option<String> {
    cookie(headers, FORMS_COOKIE).filter(|seed| !seed.is_empty())
}

/// The seed of a browser that has none yet, from its session's token.
pub fn first_form_seed(token: &str) -> String {
    hex::encode(Token::new(&format!("forms {token}")).hash())
}

/// Names the user and the role, so that a form is never saved as someone else.
fn form_token(seed: &str, who: &Principal) -> String {
    hex::encode(Token::new(&format!("{:?}", (seed, &who.tenant, who.actor(), who.role))).hash())
}

/// A frame on the portal's own site gets the cookie too, but may show only the session of its link.
fn session_cookie(headers: &HeaderMap) -> Option<String> {
    let is_framed =
        matches!(header(headers, "sec-fetch-dest"), Some("iframe" | "frame" | "embed" | "object"));
    if is_framed { None } else { cookie(headers, SESSION_COOKIE) }
}

/// Refuses a form of another site, also where there is no session yet and so no token to check.
fn check_origin(site: &Site, parts: &Parts) -> Result<(), Problem> {
    let header = |name: &str| header(&parts.headers, name);
    let is_ours = match (header("sec-fetch-site"), header(ORIGIN.as_str())) {
        (Some(sender), _) => sender == "same-origin",
        // Over plain HTTP, a browser sends only `Origin`.
        (None, Some(origin)) => {
            origin == site.api.public_url.origin().ascii_serialization()
                || origin.split_once("://").is_some_and(|(_, host)| Some(host) == header(HOST.as_str()))
        }
        (None, None) => true,
    };
    if parts.method.is_safe() || is_ours { Ok(()) } else { Err(forgery()) }
}

pub fn forgery() -> Problem {
    Problem::new(StatusCode::FORBIDDEN, "the form is not from this session")
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    // Another application on the host may have set a cookie that is not ASCII.
    let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let found = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name);
    found.map(|cookie| cookie.value().to_owned())
}

impl Visitor {
    fn new(site: Arc<Site>, parts: &Parts, session: Option<Session>) -> Self {
        let who = session.as_ref().map(|session| &session.who);
        let (user, locale) = match who.map(|who| &who.credential) {
            Some(Credential::Portal { user, locale, .. }) => (Some(user), locale.as_deref()),
            _ => (None, None),
        };
        let picked = cookie(&parts.headers, LANGUAGE_COOKIE);
        let accepted = header(&parts.headers, ACCEPT_LANGUAGE.as_str()).unwrap_or_default().split(',');
        let language = Language::choose(picked.as_deref().into_iter().chain(locale).chain(accepted));
        let query = Form::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let reader = data! {
            user => user.filter(|user| !user.starts_with(UNNAMED_USER)),
            locale,
            csrf => session.as_ref().map(|session| &session.csrf),
            is_operator => who.is_some_and(|who| who.tenant.is_none()),
            may_administer => who.is_some_and(|who| who.may(Need::Administer, None)),
            tenant => (),
            mistake => (),
        };
        let shared = context! { query => Value::from_object(query.clone()), ..reader };
        let form_seed = form_seed(&parts.headers);
        Self {
            site,
            address: Caller::address(parts),
            session,
            form_seed,
            query,
            language,
            has_picked_language: picked.is_some(),
            shared,
        }
    }

    /// For a page that knows its reader's locale without a session. A language that they picked still wins.
    pub fn prefer_locale(&mut self, locale: Option<&str>) {
        if !self.has_picked_language {
            self.language = Language::choose(locale.into_iter().chain([self.language.tag()]));
        }
    }

    pub fn share(&mut self, data: Value) {
        self.shared = context! { ..data, ..self.shared.clone() };
    }

    pub fn show(&self, template: &str, data: Value) -> Reply {
        Ok(self.render(template, data)?.into_response())
    }

    /// A page with a form, filled in and with any mistake marked.
    pub fn show_form(&self, template: &str, form: &Form, mistake: Option<Mistake>, data: Value) -> Reply {
        let status = if mistake.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
        let data = context! { form => Value::from_object(form.clone()), mistake => Serde(mistake), ..data };
        Ok((status, self.render(template, data)?).into_response())
    }

    /// `path` is within the portal.
    pub fn redirect(&self, path: &str) -> Reply {
        Ok(Redirect::to(&format!("{}{path}", self.site.base)).into_response())
    }

    fn render(&self, template: &str, data: Value) -> Result<Html<String>, Problem> {
        let data = context! { ..data, ..self.shared.clone() };
        self.site.templates.render(self.language, template, data).map(Html).map_err(|error| {
            // The error's longer form would log the values that the template read.
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            let error = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            tracing::error!(error, "a page could not be drawn");
            Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "the page could not be drawn")
        })
    }
}
