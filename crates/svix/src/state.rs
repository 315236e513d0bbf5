//! What every route needs.

use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRef;
use pombo_access::Authenticator;
use pombo_api::Api;
use pombo_ingest::HttpState;
use pombo_store::Store;

use crate::directory::Directory;

/// The profile of the applications and endpoints that are made here.
pub const PROFILE: &str = "svix";

#[derive(Clone)]
pub struct Svix(Arc<Services>);

pub struct Services {
    pub api: Api,
    pub intake: HttpState,
    pub directory: Directory,
}

impl Svix {
    pub fn new(api: Api, intake: HttpState, store: Store) -> Self {
        let directory = Directory::new(store, api.authenticator.clone());
        Self(Arc::new(Services { api, intake, directory }))
    }
}

impl Deref for Svix {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}

impl FromRef<Svix> for Authenticator {
    fn from_ref(svix: &Svix) -> Self {
        svix.api.authenticator.clone()
    }
}
