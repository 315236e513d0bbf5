//! What commonly happens to a secret or a body on its way to a verifier, and how to undo each.
//!
//! A mistake is reported only if undoing it makes the signature match, so a finding is proven and never a guess.

use pombo_core::Json;
use pombo_core::json::{Piece, pieces};
use pombo_signature::{Key, Scheme};

use super::finding::{Cause, Finding};

const PREFIX: &str = "whsec_";

/// The keys that `secret` may have been meant as, itself first.
pub fn keys(scheme: Scheme, secret: &str) -> Vec<(Key, Option<Finding>)> {
    let bare = secret.trim_matches(|c: char| c.is_whitespace() || "\"'\u{feff}".contains(c));
    let prefixed = format!("{PREFIX}{bare}");
    let unprefixed = bare.strip_prefix(PREFIX).unwrap_or(bare);
    let (other_scheme, encoding) = match scheme {
        Scheme::Standard => {
            (Scheme::Body, "The sender signed with the secret's text, and not its decoded base64.")
        }
        _ => (Scheme::Standard, "The sender signed with the secret's decoded base64, and not its text."),
    };
    let mistakes = [
        (scheme, bare, Cause::SecretPadding, "The secret has spaces, quotes or a line break around it."),
        (
            scheme,
            &prefixed,
            Cause::SecretPrefix,
            "The secret lacks its whsec_, which is part of the key here.",
        ),
        (scheme, unprefixed, Cause::SecretPrefix, "The secret has a whsec_ that the sender's lacks."),
        (other_scheme, bare, Cause::SecretEncoding, encoding),
    ];
    let undone = mistakes
        .map(|(scheme, secret, cause, explanation)| (scheme, secret, Some(cause.because(explanation))));
    ([(scheme, secret, None)].into_iter().chain(undone))
        .filter_map(|(scheme, secret, mistake)| Some((Key::new(scheme, secret).ok()?, mistake)))
        .collect()
}

/// Takes a body, and gives it as it was before one mistake.
type Undo = fn(&[u8]) -> Option<Vec<u8>>;

/// The usual mistakes with a body, in the order in which they are undone, which is from the outside in.
const BODY_MISTAKES: [(Undo, Cause, &str); 10] = [
    (
        |body| Some(body.strip_prefix("\u{feff}".as_bytes())?.into()),
        Cause::BodyEncoding,
        "The body has gained a byte-order mark, as from an editor.",
    ),
    (
        |body| Some(body.trim_ascii_end().into()),
        Cause::TrailingNewline,
        "The body has gained a line break or a space at its end, as from `echo` or an editor.",
    ),
    (
        |body| Some(str::from_utf8(body).ok()?.replace("\r\n", "\n").into()),
        Cause::LineEndings,
        "The body's line endings were changed to CRLF.",
    ),
    (
        |body| {
            if str::from_utf8(body).is_ok() {
                return None;
            }
            Some(body.iter().copied().map(char::from).collect::<String>().into())
        },
        Cause::BodyEncoding,
        "The body was converted from UTF-8 to Latin-1. Verify the raw bytes.",
    ),
    (
        |body| str::from_utf8(body).ok()?.chars().map(|character| u8::try_from(character).ok()).collect(),
        Cause::BodyEncoding,
        "The body was read as Latin-1, though it is UTF-8. Verify the raw bytes.",
    ),
    (
        |body| Some(serde_json::from_slice::<String>(body).ok()?.into()),
        Cause::ReserialisedBody,
        "The body was encoded as JSON once more, and is now a string. Verify the raw bytes.",
    ),
    (
        |body| rewrite(body, |text| text.split_ascii_whitespace().collect(), |string| string),
        Cause::ReserialisedBody,
        "The body was parsed and written again, with other spacing. Verify the raw bytes, before any parsing.",
    ),
    (
        |body| rewrite(body, str::to_owned, plainly_escaped),
        Cause::ReserialisedBody,
        "The body was parsed and written again, with accents or slashes escaped. Verify the raw bytes.",
    ),
    (
        |body| Some(str::from_utf8(body).ok()?.replace('\n', "\r\n").into()),
        Cause::LineEndings,
        "The body's line endings were changed from CRLF.",
    ),
    (
        |body| Some([body, b"\n"].concat()),
        Cause::TrailingNewline,
        "The body has lost the line break at its end, as in a shell's `$(…)`.",
    ),
];

/// What `body` may have been, itself first and then by how few mistakes it takes.
pub fn bodies(body: &[u8]) -> Vec<(Vec<u8>, Vec<Finding>)> {
    /// Bounds the work that one request can ask for.
    const MAX_MISTAKES: usize = 3;
    let mut bodies = vec![(body.to_vec(), Vec::new())];
    for (undo, cause, explanation) in BODY_MISTAKES {
        let undone = |(body, mistakes): &(Vec<u8>, Vec<Finding>)| {
            let earlier = undo(body).filter(|earlier| earlier != body)?;
            Some((earlier, [mistakes.as_slice(), &[cause.because(explanation)]].concat()))
        };
        let more: Vec<_> =
            bodies.iter().filter(|(_, mistakes)| mistakes.len() < MAX_MISTAKES).filter_map(undone).collect();
        bodies.extend(more);
    }
    bodies.sort_by_key(|(_, mistakes)| mistakes.len());
    bodies
}

/// Changes the text between a JSON document's strings, and each string with its quotes. The blanks around it stay.
fn rewrite(body: &[u8], between: fn(&str) -> String, string: fn(String) -> String) -> Option<Vec<u8>> {
    let whole = str::from_utf8(body).ok()?;
    let json = Json::parse(body).ok()?;
    let rewritten = pieces(json.as_str()).map(|piece| match piece {
        Piece::Bare(text) => between(text),
        Piece::Quoted(text) => string(format!("\"{text}\"")),
    });
    Some(whole.replacen(json.as_str(), &rewritten.collect::<String>(), 1).into())
}

fn plainly_escaped(string: String) -> String {
    serde_json::from_str::<String>(&string).map_or(string, |text| Json::of(&text).into_string())
}
