//! A document's text, and the error for text that is not JSON.

use crate::{Fault, Invalid};

/// A document's text, without the byte-order mark that some editors add.
pub fn text(document: &[u8]) -> Result<&str, Invalid> {
    let text = std::str::from_utf8(document).map_err(|error| {
        Invalid::new("", format!("the body is not UTF-8: {error}")).because(Fault::Syntax)
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

pub(super) fn syntax(error: serde_json::Error) -> Invalid {
    if error.to_string().contains("RawValue") {
        return Invalid::new("", "`$serde_json::private::RawValue` may not be an object's first key");
    }
    Invalid::new("", format!("the body is not valid JSON: {error}")).because(Fault::Syntax)
}
