//! Lays JSON out for reading. It is never parsed into values, so numbers, escapes and order stay as they were sent.

use pombo_core::Json;
use pombo_core::json::check_depth;

use crate::templates::escape;

/// Past this, the markup would slow the page down more than it helps.
const MAX_LAID_OUT_BYTES: usize = 64 << 10;

/// As HTML, indented and coloured. Any other text is only escaped.
pub fn highlighted(text: &str) -> String {
    let is_modest = text.len() <= MAX_LAID_OUT_BYTES && check_depth("", text).is_ok();
    let Some(json) = is_modest.then(|| Json::parse(text.as_bytes()).ok()).flatten() else {
        return escape(text);
    };
    lay_out(&json, |class, token| format!(r#"<span class="{class}">{}</span>"#, escape(token)))
}

/// As plain text, for an editor.
pub fn indented(json: &Json) -> String {
    lay_out(json, |_, token| token.to_owned())
}

fn lay_out(json: &Json, write: impl Fn(&str, &str) -> String) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth));
    let mut tokens = tokens(json.as_str()).peekable();
    while let Some(token) = tokens.next() {
        text += &match token {
            "{" | "[" => match tokens.next_if(|next| matches!(*next, "}" | "]")) {
                Some(close) => format!("{token}{close}"),
                None => {
                    depth += 1;
                    format!("{token}{}", new_line(depth))
                }
            },
            "}" | "]" => {
                depth -= 1;
                new_line(depth) + token
            }
            "," => format!(",{}", new_line(depth)),
            ":" => ": ".to_owned(),
            _ if tokens.peek() == Some(&":") => write("key", token),
            _ if token.starts_with('"') => write("string", token),
            _ => write("literal", token),
        };
    }
    text
}

fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ',', ':'];
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let length = match rest.chars().next()? {
            '"' => {
                let mut is_escaped = true;
                1 + rest.bytes().position(|byte| {
                    let closes = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                })?
            }
            first if PUNCTUATION.contains(&first) => 1,
            _ => rest.find(PUNCTUATION).unwrap_or(rest.len()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token.trim_ascii_end())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_space_between_values_changes() {
        let json = Json::parse(br#"{"z":[1.10 ,123456789012345678901234567890],"a\"":"\ud800, \\","e":{ }}"#)
            .unwrap();
        let laid_out = r#"{
  "z": [
    1.10,
    123456789012345678901234567890
  ],
  "a\"": "\ud800, \\",
  "e": {}
}"#;
        assert_eq!(indented(&json), laid_out);
    }

    #[test]
    fn markup_is_escaped_in_json_and_out_of_it() {
        assert_eq!(highlighted(r#""<b>""#), r#"<span class="string">&quot;&lt;b&gt;&quot;</span>"#);
        assert_eq!(highlighted("{<b>"), "{&lt;b&gt;");
    }
}
