//! A request as a command for a POSIX shell.

use pombo_api::Request;
use pombo_core::endpoint::Method;

/// Linux refuses an argument of 128 KiB, except to what the shell does itself.
const MAX_ARGUMENT_BYTES: usize = 100 << 10;

/// `None` unless the request is an HTTP endpoint's.
pub fn command(Request { method, url, headers, body, .. }: &Request) -> Option<String> {
    let (method, url) = method.zip(url.as_ref())?;
    let mut lines = vec![format!("curl --globoff {}", quoted(url))];
    if method != Method::Post {
        lines.push(format!("-X {}", <&str>::from(method)));
    }
    for (name, value) in headers {
        // To curl, a colon with nothing after it means to leave the header out.
        let header = if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") };
        lines.push(format!("-H {}", quoted(&header)));
    }
    if body.len() > MAX_ARGUMENT_BYTES {
        lines.insert(0, format!("printf %s {} |", quoted(body)));
        lines.push("--data-binary @-".to_owned());
    } else {
        lines.push(format!("--data-raw {}", quoted(body)));
    }
    Some(lines.join(" \\\n  "))
}

/// Quotes one word. A terminal acts on a control character that is pasted into it, so the shell is left to make those.
fn quoted(text: &str) -> String {
    let mut word = String::from("'");
    for character in text.chars() {
        match character {
            '\'' => word.push_str(r"'\''"),
            _ if character.is_control() && character != '\n' => {
                let octal: String =
                    character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect();
                word.push_str(&format!(r#"'"$(printf '{octal}')"'"#));
            }
            _ => word.push(character),
        }
    }
    word + "'"
}
