//! The ways in and out: a tenant's single-use link, and the operator's key.

use axum::Extension;
use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse};
use cookie::{Cookie, CookieBuilder, SameSite};
use pombo_access::extract::Path;
use pombo_access::{Caller, Problem, Token};
use pombo_api::BrowserSession;
use pombo_core::Time;

use crate::form::Form;
use crate::templates::data;
use crate::visit::{Visit, read_form, tenant_path};
use crate::visitor::{FORMS_COOKIE, Reply, SESSION_COOKIE, Visitor, first_form_seed};

pub async fn home(Extension(visitor): Extension<Visitor>) -> Reply {
    match visitor.session.as_ref().map(|session| &session.who.tenant) {
        Some(Some(tenant)) => visitor.redirect(&tenant_path(tenant)),
        Some(None) => visitor.redirect("/fleet"),
        None => visitor.redirect("/sign-in"),
    }
}

/// Shows only a form that the script submits, since whatever previews a link must not use it up.
pub async fn show_link(Extension(visitor): Extension<Visitor>) -> Reply {
    visitor.show("enter", data! { is_refused => false })
}

pub async fn enter(Extension(visitor): Extension<Visitor>, Path(link): Path<String>, body: Body) -> Reply {
    let form = read_form(body).await?;
    let session = visitor.site.api.redeem_link(&link, visitor.address).await;
    open(&visitor, &form, session, "enter")
}

pub async fn show_sign_in(Extension(visitor): Extension<Visitor>) -> Reply {
    visitor.show("sign_in", data! { is_refused => false })
}

pub async fn sign_in(Extension(visitor): Extension<Visitor>, body: Body) -> Reply {
    let form = read_form(body).await?;
    let key = Caller { token: Token::new(form.text("key")), address: visitor.address };
    open(&visitor, &form, visitor.site.api.sign_in(key).await, "sign_in")
}

pub async fn sign_out(visit: Visit) -> Reply {
    if let Some(session) = &visit.session {
        visit.api().sign_out(&session.who, session.token).await?;
    }
    let removals = [SESSION_COOKIE, FORMS_COOKIE].map(|name| cookie(&visit, name, String::new()).removal());
    redirect_with(&visit, removals, "/sign-in?done=signed-out")
}

/// Hands the browser its session, or shows `template` with the refusal.
fn open(visitor: &Visitor, form: &Form, session: Result<BrowserSession, Problem>, template: &str) -> Reply {
    match session {
        Ok(session) if form.has("framed") => {
            Ok((StatusCode::NO_CONTENT, [("pombo-session", session.token)]).into_response())
        }
        Ok(BrowserSession { token, expires_at }) => {
            let seed = visitor.form_seed.clone().unwrap_or_else(|| first_form_seed(&token));
            let lifetime = expires_at.since(Time::now()).try_into().unwrap_or_default();
            let session = cookie(visitor, SESSION_COOKIE, token).max_age(lifetime);
            redirect_with(visitor, [session, cookie(visitor, FORMS_COOKIE, seed)], "")
        }
        Err(problem) if matches!(problem.status, 401 | 403) => {
            Ok((problem.status_code(), visitor.show(template, data! { is_refused => true })?).into_response())
        }
        Err(problem) => Err(problem),
    }
}

fn cookie(visitor: &Visitor, name: &'static str, value: String) -> CookieBuilder<'static> {
    Cookie::build((name, value))
        .path(visitor.site.base.clone())
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(visitor.site.api.public_url.scheme() == "https")
}

fn redirect_with(visitor: &Visitor, cookies: [CookieBuilder<'_>; 2], path: &str) -> Reply {
    let headers = AppendHeaders(cookies.map(|cookie| (SET_COOKIE, cookie.to_string())));
    Ok((headers, visitor.redirect(path)?).into_response())
}
