//! The portal: where a platform's customers manage their webhooks, and its operator watches the fleet.
//!
//! Pages are drawn on the server, and call the operations of [`Api`] as the reader, so they can do no more than the
//! reader could through the API. A request first becomes a [`visitor::Visitor`], who has a language and perhaps a
//! session. A page that needs the session takes a [`visit::Visit`], which also refuses a forged form. A `Problem`
//! that a page returns is shown as a page too.
//!
//! Templates, translations and assets are files of this crate, and are built into the binary. Every reply is a whole
//! page. The scripts only fetch one and swap in a part of it, so nothing is drawn in two places.

mod assets;
mod brand;
mod chart;
mod colour;
mod curl;
mod edits;
mod escape;
mod files;
mod form;
mod json;
mod language;
mod mistake;
mod pager;
mod pages;
mod policy;
mod schema;
mod site;
mod snippets;
#[cfg(test)]
mod sources;
mod standing;
mod templates;
mod visit;
mod visitor;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response_with_state};
use axum::response::Redirect;
use axum::routing::get;
use pombo_api::{Api, Turns, isolate_call};

use assets::Assets;
use site::Site;
use templates::Templates;

pub use brand::{Brand, Logo};
pub use colour::Colour;
pub use policy::FrameOrigin;

#[derive(Clone)]
pub struct Options {
    pub brand: Brand,
    /// The sites that may show the portal in a frame.
    pub frame_origins: Vec<FrameOrigin>,
}

/// Everything under `/portal`.
pub fn router(api: Api, options: Options) -> Router {
    let base = format!("{}/portal", api.public_url.path().trim_end_matches('/'));
    let assets = Assets::new(&options.brand);
    let templates = Templates::new(&base, &assets.path(&base), &options.brand);
    let home = Redirect::to(&base);
    let site = Arc::new(Site { api, base, templates });
    let pages = pages::routes()
        .layer(from_fn_with_state(site.clone(), visitor::receive))
        .layer(from_fn_with_state(Turns::for_reads(), isolate_call))
        .layer(map_response_with_state(policy::headers(&options.frame_origins), policy::apply));
    let serve_assets = get(assets::serve).with_state(Arc::new(assets));
    let portal = pages.route("/assets/{version}/{name}", serve_assets).with_state(site);
    Router::new().nest("/portal", portal).route("/portal/", get(async || home))
}
