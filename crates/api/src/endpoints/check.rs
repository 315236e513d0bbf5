//! What is refused when an endpoint is saved.

use pombo_core::address::parse_url;
use pombo_core::endpoint::{Credentials, Endpoint, Record};
use pombo_core::{Fault, Invalid, Json};

use super::paths::check_paths;
use crate::Api;
use crate::fields::check_metadata;
use crate::padding::check_unpadded;

pub(crate) const MAX_OAUTH2_BYTES: usize = 8 << 10;
pub(crate) const MAX_ALERT_EMAILS: usize = 5;

impl Api {
    /// Only a new URL or credential is checked, so that stricter rules do not keep anyone from pausing an endpoint. The
    /// address rules are checked again at every attempt.
    pub(super) fn check_endpoint(&self, old: Option<&Record>, new: &Record) -> Result<(), Invalid> {
        let token_url = |record: &Record| {
            let grant = record.credentials.oauth2.as_ref()?;
            parse_url("oauth2.token_url", &grant.token_url).ok()
        };
        let urls = [
            ("url", old.and_then(|old| old.url.clone()), new.url.clone()),
            ("oauth2.token_url", old.and_then(token_url), token_url(new)),
        ];
        for (field, known, url) in urls {
            if let Some(url) = url.filter(|url| known.as_ref() != Some(url)) {
                (self.addresses.check_url((&new.tenant).into(), &url))
                    .map_err(|blocked| Invalid::new(field, blocked).because(Fault::UrlNotAllowed))?;
            }
        }
        if Json::of(&new.credentials.oauth2).as_str().len() > MAX_OAUTH2_BYTES {
            return Err(Invalid::new("oauth2", format!("is larger than {} KiB", MAX_OAUTH2_BYTES >> 10)));
        }
        if new.credentials.alert_emails.len() > MAX_ALERT_EMAILS {
            return Err(Invalid::new("alert_emails", format!("has more than {MAX_ALERT_EMAILS} entries")));
        }
        check_metadata(new.settings.metadata.as_ref())?;
        let known = old.map(|old| pasted(&old.credentials)).unwrap_or_default();
        for (field, text) in pasted(&new.credentials).into_iter().filter(|each| !known.contains(each)) {
            check_unpadded(field, text)?;
        }
        let endpoint = Endpoint::new(new.clone(), &self.profiles)?;
        check_paths(old.map(|old| &old.settings), &new.settings, &endpoint.format)
    }
}

/// The credentials that are used byte for byte, each with its field. Headers are trimmed, and PEM is parsed.
fn pasted(credentials: &Credentials) -> Vec<(&'static str, &str)> {
    let mut texts = vec![("secret", credentials.secret.as_str())];
    texts.extend(credentials.basic.iter().flat_map(|pair| pair.splitn(2, ':')).map(|text| ("url", text)));
    if let Some(oauth2) = &credentials.oauth2 {
        texts.push(("oauth2.client_id", &oauth2.client_id));
        texts.push(("oauth2.client_secret", &oauth2.client_secret));
        texts.extend(oauth2.scope.as_deref().map(|scope| ("oauth2.scope", scope)));
        texts.extend(oauth2.audience.as_deref().map(|audience| ("oauth2.audience", audience)));
    }
    texts
}
