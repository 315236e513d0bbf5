//! Escapes text for HTML and for URLs.

use minijinja::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// A value as HTML. Nothing is printed for none.
pub fn escaped(value: &Value) -> String {
    match value.as_str() {
        Some(markup) if value.is_safe() => markup.to_owned(),
        Some(text) => escape(text),
        None if value.is_none() => String::new(),
        None => escape(&value.to_string()),
    }
}

pub fn escape(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            '\'' => html.push_str("&#39;"),
            // A browser would drop a NUL without a trace.
            '\0' => html.push('␀'),
            _ => html.push(character),
        }
    }
    html
}

/// Text as one part of a URL.
pub fn encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}
