//! Hides the part of a URL that is often a token.

use pombo_access::{Need, Principal};
use pombo_core::TenantId;
use url::Url;

/// Stands for a value that is not shown.
pub const MASK: &str = "***";

/// The URL as `who` may see it.
pub(crate) fn shown_url(who: &Principal, tenant: &TenantId, url: &Url) -> String {
    if who.may(Need::Manage, Some(tenant)) { url.to_string() } else { masked(url).into() }
}

/// A part with no `=` may itself be the token, so it is hidden whole.
pub(crate) fn masked(url: &Url) -> Url {
    let mask = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if !value.trim_matches('=').is_empty() => format!("{name}={MASK}"),
        _ => MASK.to_owned(),
    };
    let query = url.query().map(|query| query.split('&').map(mask).collect::<Vec<_>>().join("&"));
    let mut url = url.clone();
    url.set_query(query.as_deref());
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_value_is_hidden_with_or_without_a_name() {
        let url = "https://example.com/hook?token=abc&bare&cGFkZGVk==".parse().unwrap();
        assert_eq!(masked(&url).as_str(), "https://example.com/hook?token=***&***&***");
    }
}
