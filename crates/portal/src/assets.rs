//! Styles, scripts and images. Their address holds a digest of them all, so a browser can keep them for good.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{self, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::IntoResponse;
use pombo_access::Problem;
use rust_embed::Embed;
use sha2::{Digest, Sha256};

use crate::Brand;
use crate::files::content_type;

#[derive(Embed)]
#[folder = "assets"]
struct Files;

pub struct Assets {
    version: String,
    files: BTreeMap<String, (&'static str, Bytes)>,
}

impl Assets {
    pub fn new(brand: &Brand) -> Self {
        let embedded = |name: &str| {
            let bytes = Files::get(name)?.data.into_owned();
            Some((name.to_owned(), (content_type(Path::new(name))?, bytes.into())))
        };
        let mut files: BTreeMap<_, (_, Bytes)> = Files::iter().filter_map(|name| embedded(&name)).collect();
        files.insert("brand.css".into(), ("text/css", brand.colour.stylesheet().into()));
        files.insert("logo".into(), (brand.logo.content_type, brand.logo.bytes.clone()));
        let digest = files.values().fold(Sha256::new(), |digest, (_, bytes)| digest.chain_update(bytes));
        Self { version: hex::encode(&digest.finalize()[..6]), files }
    }

    pub fn path(&self, base: &str) -> String {
        format!("{base}/assets/{}", self.version)
    }
}

pub async fn serve(
    State(assets): State<Arc<Assets>>,
    extract::Path((version, name)): extract::Path<(String, String)>,
) -> Result<impl IntoResponse, Problem> {
    let (content_type, bytes) = assets.files.get(&name).ok_or_else(|| Problem::not_found("file"))?;
    // During a rollout, a page of one version can ask a replica of another.
    let caching = if version == assets.version { "max-age=31536000, immutable" } else { "no-store" };
    let headers = [
        (CONTENT_TYPE, *content_type),
        (CACHE_CONTROL, caching),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // An SVG that is opened by itself is a document, and could hold a script.
        (CONTENT_SECURITY_POLICY, "script-src 'none'"),
    ];
    Ok((headers, bytes.clone()))
}
