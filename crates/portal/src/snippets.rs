//! Code that verifies or makes a profile's signatures, in the languages that receivers are most often written in.

use pombo_core::profile::Signature;
use pombo_signature::Scheme;
use rust_embed::Embed;
use serde::Serialize;

use crate::files;

/// Working programs, with placeholders for the names of the headers and the tolerance.
#[derive(Embed)]
#[folder = "snippets"]
struct Files;

#[derive(Serialize)]
pub struct Snippet {
    language: &'static str,
    code: String,
}

/// `is_asymmetric` is for a secret that is an Ed25519 key, which any `standard` profile takes.
pub fn verifying(signature: &Signature, is_asymmetric: bool) -> [Snippet; 3] {
    snippets("verify", signature, is_asymmetric)
}

/// Programs that post a signed notice to a connection.
pub fn signing(signature: &Signature) -> [Snippet; 3] {
    snippets("sign", signature, signature.ed25519)
}

fn snippets(purpose: &str, signature: &Signature, is_asymmetric: bool) -> [Snippet; 3] {
    let name = match signature.scheme {
        Scheme::Timestamped => "timestamped",
        Scheme::Body | Scheme::Unsigned => "body",
        Scheme::Standard if is_asymmetric => "ed25519",
        Scheme::Standard => "standard",
    };
    let header = |name: Option<&String>| name.map(|name| name.to_lowercase()).unwrap_or_default();
    [("Node.js", "mjs"), ("Python", "py"), ("PHP", "php")].map(|(language, extension)| Snippet {
        language,
        code: files::text::<Files>(&format!("{purpose}_{name}.{extension}"))
            .replace("SECONDS = 300", &format!("SECONDS = {}", signature.tolerance.as_secs()))
            .replace("SIGNATURE-HEADER", &header(Some(&signature.header)))
            .replace("TIMESTAMP-HEADER", &header(signature.timestamp_header.as_ref()))
            .replace("ID-HEADER", &header(signature.id_header.as_ref())),
    })
}
