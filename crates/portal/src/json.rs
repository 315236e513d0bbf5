//! Lays JSON out for reading. The text is never parsed into values, so numbers, escapes and order stay as they were
//! sent.

use pombo_core::Json;
use pombo_core::json::{Piece, check_depth, pieces};

use crate::escape::escape;

/// Past this size, the markup would slow the page down more than it helps.
const MAX_LAID_OUT_BYTES: usize = 64 << 10;

/// JSON as HTML, indented and coloured. Text that is not JSON is only escaped.
pub fn highlighted(text: &str) -> String {
    let json = (text.len() <= MAX_LAID_OUT_BYTES).then(|| Json::parse(text.as_bytes()).ok()).flatten();
    let Some(json) = json.filter(|json| check_depth("", json.as_str()).is_ok()) else { return escape(text) };
    lay_out(&json, |class, token| format!(r#"<span class="{class}">{}</span>"#, escape(token)))
}

/// JSON as indented plain text, for an editor.
pub fn indented(json: &Json) -> String {
    lay_out(json, |_, token| token.to_owned())
}

fn lay_out(json: &Json, write: impl Fn(&str, &str) -> String) -> String {
    let mut text = String::new();
    let mut depth = 0;
    let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth));
    let tokens = tokens(json);
    let mut tokens = tokens.iter().map(String::as_str).peekable();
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

fn tokens(json: &Json) -> Vec<String> {
    const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ',', ':'];
    let mut tokens = Vec::new();
    for piece in pieces(json.as_str()) {
        match piece {
            Piece::Quoted(text) => tokens.push(format!("\"{text}\"")),
            Piece::Bare(text) => {
                for part in text.split_inclusive(PUNCTUATION) {
                    let (literal, mark) = part.split_at(part.trim_end_matches(PUNCTUATION).len());
                    tokens.extend([literal.trim_ascii(), mark].map(str::to_owned));
                }
            }
        }
    }
    tokens.retain(|token| !token.is_empty());
    tokens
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

    #[test]
    fn text_whose_brackets_do_not_pair_up_is_left_as_it_is() {
        let text = "]".to_owned() + &"[]".repeat(101);
        assert_eq!(highlighted(&text), text);
    }
}
