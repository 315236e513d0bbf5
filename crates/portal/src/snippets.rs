//! Code that verifies or makes a profile's signatures, in the languages that receivers are most often written in.

use pombo_core::profile::Signature;
use pombo_signature::{Encoding, Scheme};
use rust_embed::Embed;
use serde::Serialize;

use crate::files;

/// Working programs, with placeholders for the names of the headers, the prefix of a digest and the tolerance.
#[derive(Embed)]
#[folder = "snippets"]
struct Files;

#[derive(Serialize)]
pub struct Snippet {
    language: &'static str,
    code: String,
}

/// `is_asymmetric` is for a secret that is an Ed25519 key, which any `standard` profile takes.
pub fn verifying(signature: &Signature, is_asymmetric: bool) -> Option<[Snippet; 3]> {
    snippets("verify", signature, is_asymmetric)
}

/// Programs that post a signed notice to a connection.
pub fn signing(signature: &Signature) -> Option<[Snippet; 3]> {
    snippets("sign", signature, signature.ed25519)
}

/// `None` for a profile that signs nothing.
fn snippets(purpose: &str, signature: &Signature, is_asymmetric: bool) -> Option<[Snippet; 3]> {
    let digest = signature.digest_form();
    let name = match signature.scheme {
        Scheme::Timestamped => "timestamped",
        Scheme::Body if digest.encoding == Encoding::Base64 => "body_base64",
        Scheme::Body => "body",
        Scheme::Standard if is_asymmetric => "ed25519",
        Scheme::Standard => "standard",
        Scheme::Unsigned => return None,
    };
    let header = |name: Option<&String>| name.map(|name| name.to_lowercase()).unwrap_or_default();
    Some([("Node.js", "mjs"), ("Python", "py"), ("PHP", "php")].map(|(language, extension)| {
        Snippet {
            language,
            code: files::text::<Files>(&format!("{purpose}_{name}.{extension}"))
                .replace("SECONDS = 300", &format!("SECONDS = {}", signature.tolerance.as_secs()))
                .replace("SIGNATURE-HEADER", &header(Some(&signature.header)))
                .replace("TIMESTAMP-HEADER", &header(signature.timestamp_header.as_ref()))
                .replace("ID-HEADER", &header(signature.id_header.as_ref()))
                .replace("DIGEST-PREFIX", digest.prefix),
        }
    }))
}
