//! Hides the part of a URL that is often a token.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use pombo_access::{Need, Principal};
use pombo_core::TenantId;
use url::Url;

/// Stands for a value that is not shown.
pub const MASK: &str = "***";

/// The URL as `who` may see it.
pub(crate) fn shown_url(who: &Principal, tenant: &TenantId, url: &Url) -> String {
    if who.may(Need::Manage, Some(tenant)) { url.to_string() } else { masked(url).into() }
}

pub(crate) fn masked(url: &Url) -> Url {
    let mask = |pair| format!("{}{MASK}", name_and_value(pair).0);
    let query = url.query().map(|query| query.split('&').map(mask).collect::<Vec<_>>().join("&"));
    let mut url = url.clone();
    url.set_query(query.as_deref());
    url
}

/// The name keeps its `=`. A part with no value may itself be the token, so all of it counts as the value.
fn name_and_value(pair: &str) -> (&str, &str) {
    match pair.split_once('=') {
        Some((name, value)) if !value.trim_matches('=').is_empty() => pair.split_at(name.len() + 1),
        _ => ("", pair),
    }
}

/// The values of a URL's query, in the forms in which a receiver may repeat them.
#[derive(Default)]
pub(crate) struct QueryValues(BTreeSet<String>);

impl QueryValues {
    /// Anything shorter turns up inside other words by chance.
    const TELLING_LENGTH: usize = 4;

    pub fn hidden_from(who: &Principal, tenant: &TenantId, url: &Url) -> Self {
        if who.may(Need::Manage, Some(tenant)) { Self::default() } else { Self::of(url) }
    }

    fn of(url: &Url) -> Self {
        let mut forms = BTreeSet::new();
        for (_, value) in url.query().unwrap_or_default().split('&').map(name_and_value) {
            let decoded = percent_decode_str(value).decode_utf8_lossy();
            // HTML, JSON and URLs each escape punctuation in their own way, and leave the words between alone.
            let words = decoded.split(|character| !is_in_word(character));
            forms.extend(words.filter(|word| word.len() >= Self::TELLING_LENGTH).map(str::to_owned));
            forms.extend([value.to_owned(), decoded.into_owned()]);
        }
        forms.remove("");
        Self(forms)
    }

    /// A text that was cut short may end in the middle of a value.
    pub fn mask(&self, text: &str, is_cut_short: bool) -> String {
        let mut hidden = vec![false; text.len()];
        for form in &self.0 {
            for (start, _) in text.match_indices(form.as_str()) {
                let end = start + form.len();
                let stands_alone =
                    !text[..start].ends_with(is_in_word) && !text[end..].starts_with(is_in_word);
                if stands_alone || form.len() >= Self::TELLING_LENGTH {
                    hidden[start..end].fill(true);
                }
            }
            if is_cut_short
                && let Some(start) =
                    (1..form.len()).rev().find_map(|length| text.strip_suffix(form.get(..length)?))
            {
                hidden[start.len()..].fill(true);
            }
        }
        let mut shown = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            if !hidden[at] {
                shown.push(character);
            } else if at == 0 || !hidden[at - 1] {
                shown.push_str(MASK);
            }
        }
        shown
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_value_is_hidden_with_or_without_a_name() {
        let url = "https://example.com/hook?token=abc&bare&cGFkZGVk==".parse().unwrap();
        assert_eq!(masked(&url).as_str(), "https://example.com/hook?token=***&***&***");
    }

    #[test]
    fn a_value_is_hidden_however_the_receiver_repeats_it() {
        let values = QueryValues::of(&"https://example.com/?token=s3cret%2Fhush&v=1&bare".parse().unwrap());
        for (said, shown) in [
            ("301: /?token=s3cret%2Fhush&amp;v=1&amp;bare", "301: /?token=***&amp;v=***&amp;***"),
            ("não é s3cret/hush", "não é ***"),
            (r#"{"token":"s3cret\/hush"}"#, r#"{"token":"***\/***"}"#),
            ("next=%3Ftoken%3Ds3cret%252Fhush", "next=%3Ftoken%3D***%252F***"),
        ] {
            assert_eq!(values.mask(said, false), shown);
        }
        assert_eq!(values.mask("/?token=s3cre", true), "/?token=***");
    }
}
