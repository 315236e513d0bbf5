//! Any list as CSV, with all of its pages.
//!
//! Each field of an item is a column, and one that is a list or an object stays JSON. Pages are sent as they are read.
//! If a later one fails, the reply is cut off without its end, so that no client takes it for the whole list.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use pombo_access::Problem;
use pombo_core::Json;
use pombo_core::csv::text_cell;
use pombo_core::json::{self, Kind, Node};
use serde::{Deserialize, Serialize};
use url::form_urlencoded;
use utoipa::openapi::Paths;

use crate::openapi::is_list;
use crate::page::MAX_LIMIT;
use crate::{Page, Paging};

const MEDIA_TYPE: &str = "text/csv";
/// Without a byte order mark, Excel reads UTF-8 as Windows-1252.
const START: &str = "\u{feff}";

/// A download named `name`, of the pages that `read` gives.
pub async fn csv_of<T, F>(
    name: &str,
    separator: u8,
    read: impl Fn(Paging) -> F + Send + 'static,
) -> Result<Response, Problem>
where
    T: Serialize + Send,
    F: Future<Output = Result<Page<T>, Problem>> + Send,
{
    let paging = |cursor| Paging { limit: Some(MAX_LIMIT), cursor };
    let first = read(paging(None)).await?;
    let mut table = Table { separator, columns: Vec::new() };
    let start = [START.as_bytes(), &table.lines(&first.data)].concat();
    let rest = stream::try_unfold((read, table, first.next), move |(read, mut table, cursor)| async move {
        if cursor.is_none() {
            return Ok(None);
        }
        let page = loop {
            match read(paging(cursor.clone())).await {
                Err(problem) if problem.status_code() == StatusCode::TOO_MANY_REQUESTS => {}
                page => break page.map_err(|problem| std::io::Error::other(problem.detail))?,
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        };
        Ok::<_, std::io::Error>(Some((table.lines(&page.data), (read, table, page.next))))
    });
    let headers = [
        (CONTENT_TYPE, format!("{MEDIA_TYPE}; charset=utf-8")),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\"")),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(start)]).chain(rest))).into_response())
}

struct Table {
    separator: u8,
    /// The fields of the first item.
    columns: Vec<String>,
}

impl Table {
    fn lines(&mut self, items: &[impl Serialize]) -> Vec<u8> {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(self.separator)
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::new());
        for item in items.iter().map(Json::of) {
            let item = item.node();
            if self.columns.is_empty() {
                self.columns = item.members().iter().map(|member| member.name.to_string()).collect();
                writer.write_record(&self.columns).expect("a vector has room");
            }
            let cells = self.columns.iter().map(|name| item.child(name).map(cell).unwrap_or_default());
            writer.write_record(cells).expect("every row has a cell for each column");
        }
        writer.into_inner().expect("a vector has room")
    }
}

fn cell(value: &Node<'_>) -> String {
    match value.text() {
        Some(text) => text_cell(&text).into_owned(),
        None if value.kind() == Kind::Null => String::new(),
        None => value.raw().to_owned(),
    }
}

/// Middleware that answers `Accept: text/csv` on a list, by asking its route for one page after another.
pub(crate) async fn answer_lists(
    State(paths): State<Arc<Paths>>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let accepted = request.headers().get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let wants_csv =
        accepted.split([',', ';']).next().is_some_and(|best| best.trim().eq_ignore_ascii_case(MEDIA_TYPE));
    let operation = paths.paths.get(path.as_str()).and_then(|item| item.get.as_ref());
    if !(wants_csv && request.method() == Method::GET && operation.is_some_and(is_list)) {
        return Ok(next.run(request).await);
    }
    let name = path.as_str().rsplit('/').next().unwrap_or_default();
    let (parts, _) = request.into_parts();
    csv_of(name, b',', move |paging| read_page(parts.clone(), next.clone(), paging)).await
}

async fn read_page(mut parts: Parts, route: Next, paging: Paging) -> Result<Page<Json>, Problem> {
    #[derive(Deserialize)]
    struct AnyPage {
        data: Vec<Json>,
        next: Option<String>,
    }

    let is_replaced =
        |pair: &str| pair.starts_with("limit=") || pair.starts_with("cursor=") && paging.cursor.is_some();
    let pairs = parts.uri.query().unwrap_or_default().split('&').filter(|pair| !is_replaced(pair));
    let query = form_urlencoded::Serializer::new(Vec::from_iter(pairs).join("&"))
        .append_pair("limit", &MAX_LIMIT.to_string())
        .extend_pairs(paging.cursor.iter().map(|cursor| ("cursor", cursor)))
        .finish();
    parts.uri = format!("{}?{query}", parts.uri.path()).parse().map_err(|_| Problem::not_found("path"))?;

    let mut response = route.run(Request::from_parts(parts, Body::empty())).await;
    if let Some(problem) = response.extensions_mut().remove() {
        return Err(problem);
    }
    let body = to_bytes(response.into_body(), usize::MAX).await.expect("a route's reply is in memory");
    let AnyPage { data, next } = json::decode(&body)?;
    Ok(Page { data, next })
}
