//! Where the links in mail lead. They need no session, and only a POST changes anything, since mail scanners open links.

use axum::Extension;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use pombo_access::Problem;
use pombo_access::extract::Path;
use pombo_api::MailSubscription;

use crate::templates::data;
use crate::visitor::{Reply, Visitor};

pub async fn show(Extension(visitor): Extension<Visitor>, Path(token): Path<String>) -> Reply {
    let subscription = visitor.site.api.mail_subscription(&token, visitor.address).await;
    page(visitor, &token, subscription)
}

pub async fn confirm(Extension(visitor): Extension<Visitor>, Path(token): Path<String>) -> Reply {
    let subscription = visitor.site.api.answer_mail(&token, visitor.address, true).await;
    page(visitor, &token, subscription)
}

/// Also RFC 8058's one-click address, which must not answer with a redirect.
pub async fn unsubscribe(Extension(visitor): Extension<Visitor>, Path(token): Path<String>) -> Reply {
    let subscription = visitor.site.api.answer_mail(&token, visitor.address, false).await;
    page(visitor, &token, subscription)
}

fn page(mut visitor: Visitor, token: &str, subscription: Result<MailSubscription, Problem>) -> Reply {
    let subscription = match subscription {
        Err(problem) if problem.status == StatusCode::NOT_FOUND => {
            return Ok(
                (StatusCode::NOT_FOUND, visitor.show("mail", data! { subscription => () })?).into_response()
            );
        }
        found => found?,
    };
    visitor.prefer_locale(subscription.locale.as_deref());
    visitor.show("mail", data! { token, subscription })
}
