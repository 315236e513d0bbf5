//! Keeps the values of a URL's query, which are often tokens, from those who may only read.

use pombo_access::{Need, Principal};
use pombo_core::TenantId;
use pombo_core::mask::{masked_url, query_values};
use url::Url;

/// The URL as `who` may see it.
pub(crate) fn shown_url(who: &Principal, tenant: &TenantId, url: &Url) -> String {
    if who.may(Need::Manage, Some(tenant)) { url.to_string() } else { masked_url(url).into() }
}

/// What `who` may not see of the URL, wherever a receiver repeats it.
pub(crate) fn hidden_values<'a>(who: &Principal, tenant: &TenantId, url: &'a Url) -> Vec<&'a [u8]> {
    if who.may(Need::Manage, Some(tenant)) { Vec::new() } else { query_values(url).collect() }
}
