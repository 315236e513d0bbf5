//! What is refused when an endpoint is saved.

use pombo_core::address::parse_url;
use pombo_core::endpoint::{Endpoint, Format, Record};
use pombo_core::json::Kind;
use pombo_core::path::Path;
use pombo_core::{Invalid, Json, TenantId};

use crate::Api;
use crate::preview::sample_event;

const MAX_OAUTH2_BYTES: usize = 8 << 10;

impl Api {
    /// Only a URL that is new meets the address rules, so that stricter rules do not keep anyone from pausing an
    /// endpoint. Every attempt meets them again.
    pub(super) fn check_endpoint(&self, old: Option<&Record>, new: &Record) -> Result<(), Invalid> {
        let token_url = |record: &Record| record.credentials.oauth2.as_ref().map(|it| it.token_url.clone());
        let urls = [
            ("url", old.map(|old| old.url.to_string()), Some(new.url.to_string())),
            ("oauth2.token_url", old.and_then(token_url), token_url(new)),
        ];
        for (field, known, url) in urls {
            if let Some(url) = url.filter(|url| known.as_ref() != Some(url)) {
                (self.addresses.check_url((&new.tenant).into(), &parse_url(field, &url)?))
                    .map_err(|blocked| Invalid::new(field, blocked))?;
            }
        }
        if Json::of(&new.credentials.oauth2).as_str().len() > MAX_OAUTH2_BYTES {
            return Err(Invalid::new("oauth2", format!("is larger than {} KiB", MAX_OAUTH2_BYTES >> 10)));
        }
        let endpoint = Endpoint::new(new.clone(), &self.profiles)?;
        if old.is_some_and(|old| old.settings.profile != new.settings.profile) {
            check_paths(&endpoint.format, &new.tenant)?;
        }
        Ok(())
    }
}

/// A filter or a template that was written for another profile's body would silently find nothing in this one.
fn check_paths(format: &Format, tenant: &TenantId) -> Result<(), Invalid> {
    let empty = format.profile.body(tenant, &sample_event("sample", Json::of(&()), None))?;
    let body = empty.node();
    // A body that is the event's data alone may hold any name.
    let is_lost = |path: &&Path| body.kind() == Kind::Object && body.child(path.root()).is_none();
    let lost = [
        ("filter", format.filter.iter().flat_map(|filter| filter.paths()).find(is_lost)),
        ("template", format.template.iter().flat_map(|template| template.paths()).find(is_lost)),
    ];
    match lost.into_iter().find_map(|(field, path)| Some((field, path?))) {
        Some((field, path)) => Err(Invalid::new(
            field,
            format!("`{path}` is not in the body of the profile `{}`", format.profile.name),
        )),
        None => Ok(()),
    }
}
