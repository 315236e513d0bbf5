//! Keeps credentials from those who may only read. The values of a URL's query count, since they are often tokens.

use pombo_access::{Need, Principal};
use pombo_core::TenantId;
use pombo_core::endpoint::Credentials;
use pombo_core::mask::{hide_credentials, masked_url, query_values, signing_secrets_in};
use url::Url;

/// The URL as `who` may see it.
pub(crate) fn shown_url(who: &Principal, tenant: &TenantId, url: &Url) -> String {
    if who.may(Need::Manage, Some(tenant)) { url.to_string() } else { masked_url(url).into() }
}

/// Shows what a receiver said, without what one reader may not see.
///
/// The worker has masked most credentials already. The censor also covers the URL's query, credentials that are too
/// short to mask for everyone, and whatever was logged before it became a credential or was known to be one.
pub(crate) struct Censor<'a> {
    is_viewer: bool,
    url: Option<&'a Url>,
    credentials: &'a Credentials,
}

impl<'a> Censor<'a> {
    pub fn new(
        who: &Principal,
        tenant: &TenantId,
        url: Option<&'a Url>,
        credentials: &'a Credentials,
    ) -> Self {
        Self { is_viewer: !who.may(Need::Manage, Some(tenant)), url, credentials }
    }

    pub fn shown(&self, text: &[u8], is_cut_short: bool) -> String {
        let mut secrets = Vec::new();
        if self.is_viewer {
            secrets = self.credentials.secrets();
            secrets.extend(self.url.into_iter().flat_map(query_values).map(Into::into));
            secrets.extend(signing_secrets_in(text));
        }
        String::from_utf8_lossy(&hide_credentials(text, is_cut_short, &secrets)).into_owned()
    }
}
