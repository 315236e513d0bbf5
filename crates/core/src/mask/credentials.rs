//! The forms in which a receiver may repeat a credential.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, STANDARD_PAD_INDIFFERENT, URL_SAFE_NO_PAD};
use memchr::memmem;

use super::{SHORTEST_IN_A_WORD, SHORTEST_TOKEN, hide};

const SIGNING_PREFIXES: [&[u8]; 2] = [b"whsec_", b"whsk_"];

pub type Secret<'a> = Cow<'a, [u8]>;

/// Like [`hide`], and also where a credential is in hex or base64, alone or within a longer text.
pub fn hide_credentials<'text>(
    text: &'text [u8],
    is_cut_short: bool,
    credentials: &[Secret],
) -> Cow<'text, [u8]> {
    // No encoding is shorter than what it encodes, so the usual short reply needs none of them.
    let fitting = credentials.iter().filter(|credential| is_cut_short || credential.len() <= text.len());
    let encoded: Vec<String> = fitting.flat_map(|credential| encodings(credential)).collect();
    let all = credentials.iter().map(AsRef::as_ref).chain(encoded.iter().map(String::as_bytes));
    hide(text, is_cut_short, all)
}

fn encodings(credential: &[u8]) -> Vec<String> {
    let mut forms = Vec::new();
    for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        forms.push(alphabet.encode(credential));
        // Within a longer text, the credential starts at any of the three places in a base64 block, and shares its
        // edges with its neighbours.
        for before in 0..3 {
            let whole = alphabet.encode([&[0; 2][..before], credential].concat());
            let own = whole.get((before * 8).div_ceil(6)..(before + credential.len()) * 8 / 6);
            forms.extend(own.filter(|own| own.len() >= SHORTEST_IN_A_WORD).map(str::to_owned));
        }
    }
    if credential.len() >= SHORTEST_IN_A_WORD {
        forms.extend([hex::encode(credential), hex::encode_upper(credential)]);
    }
    forms.sort_unstable();
    forms.dedup();
    forms
}

/// A header's value, and the parts that a receiver may take from it: what follows a scheme such as `Bearer`, each
/// value of a list such as a cookie's, and the user and password of basic authentication.
pub fn header_secrets(value: &[u8]) -> Vec<Secret<'_>> {
    let value = value.trim_ascii();
    let mut parts = vec![value];
    let after_scheme = after(value, b' ').filter(|rest| !rest.contains(&b' '));
    parts.extend(after_scheme);
    let listed = value.split(|byte| b";,&".contains(byte)).filter_map(|pair| after(pair, b'='));
    parts.extend(listed.filter(|part| !part.starts_with(b"=")).map(unquoted));

    let mut secrets: Vec<Secret> = parts.into_iter().map(Cow::from).collect();
    let is_basic = value.get(.."Basic ".len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"Basic "));
    if let Some(pair) =
        after_scheme.filter(|_| is_basic).and_then(|it| STANDARD_PAD_INDIFFERENT.decode(it).ok())
    {
        secrets.extend(pair.splitn(2, |byte| *byte == b':').map(|part| part.to_vec().into()));
    }
    secrets
}

/// A signing secret, and the key that follows its prefix, as text and as bytes.
pub fn signing_secrets(secret: &[u8]) -> Vec<Secret<'_>> {
    let key = SIGNING_PREFIXES.iter().find_map(|prefix| secret.strip_prefix(*prefix));
    let decoded = STANDARD_PAD_INDIFFERENT.decode(key.unwrap_or(secret)).ok();
    let decoded = decoded.filter(|bytes| bytes.len() >= SHORTEST_TOKEN);
    [secret].into_iter().chain(key).map(Cow::from).chain(decoded.map(Cow::from)).collect()
}

/// Whatever in `text` has the shape of a signing secret, such as one that is no longer stored.
pub fn signing_secrets_in(text: &[u8]) -> Vec<Secret<'_>> {
    // A key may hold base64's characters, and those of the escapes that `+`, `/` and `=` may be written in.
    let is_of_key = |byte: &&u8| byte.is_ascii_alphanumeric() || br"+/=_-%\&#;".contains(byte);
    let mut starts: Vec<usize> = SIGNING_PREFIXES.iter().flat_map(|it| memmem::find_iter(text, it)).collect();
    starts.sort_unstable();
    let mut secrets = Vec::new();
    let mut end = 0;
    for start in starts {
        if start >= end {
            end = start + text[start..].iter().take_while(is_of_key).count();
            let secret = &text[start..end];
            // A backslash at the end belongs to the quote that follows.
            secrets.push(secret.strip_suffix(b"\\").unwrap_or(secret));
        }
    }
    secrets.retain(|secret| secret.len() >= "whsec_".len() + SHORTEST_IN_A_WORD);
    secrets.into_iter().map(Cow::from).collect()
}

fn after(text: &[u8], separator: u8) -> Option<&[u8]> {
    Some(text[memchr::memchr(separator, text)? + 1..].trim_ascii()).filter(|rest| !rest.is_empty())
}

fn unquoted(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")).unwrap_or(text)
}
