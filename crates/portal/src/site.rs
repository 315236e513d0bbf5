//! The state that every page shares.

use pombo_api::Api;

use crate::templates::Templates;

pub struct Site {
    pub api: Api,
    /// The portal's path as a browser sees it, behind whatever path the public URL has.
    pub base: String,
    pub templates: Templates,
}
