//! Refuses a query parameter that a call does not take. If they were ignored, `?event_id=` would list every delivery,
//! and `?tenant=` would pause or replay the whole fleet.

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use pombo_access::Problem;
use pombo_core::Invalid;
use utoipa::openapi::path::{Parameter, ParameterIn};
use utoipa::openapi::{Paths, RefOr};

pub(crate) async fn refuse_unknown(
    State(paths): State<Arc<Paths>>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let operation = paths.paths.get(path.as_str()).and_then(|item| match *request.method() {
        Method::GET | Method::HEAD => item.get.as_ref(),
        Method::PUT => item.put.as_ref(),
        Method::DELETE => item.delete.as_ref(),
        _ => None,
    });
    let parameters = operation.iter().flat_map(|operation| operation.parameters.iter().flatten());
    let known: Vec<_> = parameters.filter_map(query_name).collect();
    let query = request.uri().query().unwrap_or_default();
    let unknown = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| !known.contains(&&**name));
    if let Some((name, _)) = unknown {
        let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        let cause = format!("is not a query parameter of this call, which takes: {takes}");
        return Err(Invalid::new(format!("{name:.64}"), cause).into());
    }
    Ok(next.run(request).await)
}

fn query_name(parameter: &RefOr<Parameter>) -> Option<&str> {
    match parameter {
        RefOr::T(Parameter { name, parameter_in: ParameterIn::Query, .. }) => Some(name),
        _ => None,
    }
}
