//! Results go to standard output, as text or as JSON, and everything else to standard error.
//!
//! Much of what is printed was written by strangers, so no control character reaches the terminal. A closed pipe, as
//! after `| head`, is not an error.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

use pombo_core::Json;
use serde::Serialize;

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// Print each result as one line of JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

impl Output {
    pub fn show(self, result: &(impl Serialize + Display)) {
        if self.json {
            writeln!(stdout(), "{}", Json::of(result).as_str()).ok();
        } else {
            say(result);
        }
    }
}

pub fn say(text: impl Display) {
    writeln!(stdout(), "{}", printable(text)).ok();
}

pub fn note(text: impl Display) {
    writeln!(stderr(), "{}", printable(text)).ok();
}

/// `1 event`, `2 events`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Each line of `text`, moved to the right.
pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

fn printable(text: impl Display) -> String {
    let mut printable = String::new();
    for character in text.to_string().chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_character_is_shown_and_not_obeyed() {
        assert_eq!(printable("ação\u{1b}[2J\r\n\tx\u{9b}"), "ação\\u{1b}[2J\\r\n\tx\\u{9b}");
    }
}
