//! Hides secrets: in a URL's query, and in whatever a receiver says back.

mod credentials;
#[cfg(test)]
mod tests;
mod unescape;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use url::Url;

use crate::endpoint::ChatFormat;
use unescape::Unescaped;

pub use credentials::{Secret, header_secrets, hide_credentials, signing_secrets, signing_secrets_in};

/// Stands for a value that is not shown.
pub const MASK: &str = "***";

/// A part of a secret that is any shorter is too likely to be ordinary text, such as `Bearer`.
const SHORTEST_TOKEN: usize = 8;

/// A secret that is any shorter turns up inside other words by chance, so it is hidden only where it stands alone.
pub const SHORTEST_IN_A_WORD: usize = 4;

/// The URL with a mask for each of its [`query_values`], and for the token that ends a chat service's path.
pub fn masked_url(url: &Url) -> Url {
    let mask = |pair| format!("{}{MASK}", name_and_value(pair).0);
    let query = url.query().map(|query| query.split('&').map(mask).collect::<Vec<_>>().join("&"));
    let mut url = url.clone();
    url.set_query(query.as_deref());
    if matches!(ChatFormat::of_url(&url), Some(ChatFormat::Slack | ChatFormat::Discord)) {
        // Neither has its token among the first two segments.
        let shown: Vec<_> = url.path().split('/').take(3).chain([MASK]).collect();
        url.set_path(&shown.join("/"));
    }
    url
}

/// The values of a URL's query. Any of them may be a token.
pub fn query_values(url: &Url) -> impl Iterator<Item = &[u8]> {
    url.query().into_iter().flat_map(|query| query.split('&')).map(|pair| name_and_value(pair).1.as_bytes())
}

/// Splits one pair of a query. The name keeps its `=`. A part with no value may itself be the token, so all of it
/// counts as the value.
fn name_and_value(pair: &str) -> (&str, &str) {
    match pair.split_once('=') {
        Some((name, value)) if !value.trim_matches('=').is_empty() => pair.split_at(name.len() + 1),
        _ => ("", pair),
    }
}

/// Puts a mask wherever `text` repeats a secret or one of its fields, as it is or escaped for JSON, a URL or HTML. A
/// text that was cut short may end in the middle of a secret.
pub fn hide<'text, 'secret>(
    text: &'text [u8],
    is_cut_short: bool,
    secrets: impl IntoIterator<Item = &'secret [u8]>,
) -> Cow<'text, [u8]> {
    let mut secrets = secrets.into_iter().peekable();
    if text.is_empty() || secrets.peek().is_none() {
        return text.into();
    }
    let plain = Unescaped::new(text, is_cut_short);
    let mut places = Vec::new();
    for secret in secrets {
        let whole = Unescaped::new(secret, false).bytes;
        let fields = whole.split(|byte| b" ,;=&\"".contains(byte));
        let fields = fields.filter(|field| (SHORTEST_TOKEN..whole.len()).contains(&field.len()));
        for wanted in fields.chain([whole.as_slice()]) {
            places.extend(find(wanted, &plain.bytes, is_cut_short).into_iter().map(|it| plain.origin(it)));
        }
        // A `%` or a `\` at a secret's edge can make an escape with its neighbours, and unescaping would then change
        // the secret.
        if plain.bytes != text {
            places.extend(find(secret, text, is_cut_short));
        }
    }
    if places.is_empty() { text.into() } else { covered(text, places).into() }
}

/// Knuth, Morris and Pratt's search. No text makes it slow, and it ends knowing how much of `secret` was cut off.
fn find(secret: &[u8], text: &[u8], is_cut_short: bool) -> Vec<Range<usize>> {
    // Most texts hold none of the many forms that are looked for, and `memmem` finds that out much faster.
    let cut_off_from = is_cut_short.then(|| text.len().saturating_sub(secret.len()));
    let Some(skipped) = memmem::find(text, secret).or(cut_off_from).filter(|_| !secret.is_empty()) else {
        return Vec::new();
    };
    // `fallbacks[n]` is how much still matches when a match of `n` bytes cannot go on.
    let advance = |fallbacks: &[usize], mut matched: usize, byte: &u8| {
        while matched > 0 && secret.get(matched) != Some(byte) {
            matched = fallbacks[matched];
        }
        matched + usize::from(secret[matched] == *byte)
    };
    let mut fallbacks = vec![0, 0];
    for (length, byte) in secret.iter().enumerate().skip(1) {
        fallbacks.push(advance(&fallbacks, fallbacks[length], byte));
    }

    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let mut places = Vec::new();
    let mut matched = 0;
    for (byte, end) in text.iter().zip(1..).skip(skipped) {
        matched = advance(&fallbacks, matched, byte);
        let start = end - matched;
        let is_telling =
            || matched >= SHORTEST_IN_A_WORD || !(is_word(text[..start].last()) || is_word(text.get(end)));
        let is_cut_off = is_cut_short && end == text.len() && matched > 0;
        if is_cut_off || (matched == secret.len() && is_telling()) {
            places.push(start..end);
        }
    }
    places
}

/// Places that touch or overlap get one mask.
fn covered(text: &[u8], mut places: Vec<Range<usize>>) -> Vec<u8> {
    places.sort_by_key(|place| place.start);
    let mut shown = Vec::with_capacity(text.len());
    let mut done = 0;
    for place in places {
        if place.start > done || shown.is_empty() {
            shown.extend([&text[done..place.start], MASK.as_bytes()].concat());
        }
        done = done.max(place.end);
    }
    shown.extend(&text[done..]);
    shown
}
