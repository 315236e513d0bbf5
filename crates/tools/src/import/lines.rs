//! The lines of a file of endpoints, as the API takes them.

use std::collections::HashMap;

use anyhow::Result;
use pombo_core::Json;
use pombo_core::endpoint::take_basic;
use url::Url;

use crate::records::{Record, Records};

pub struct Line {
    /// Where it starts in the file, from 1.
    pub number: usize,
    /// The line's object, or why it has none.
    pub content: Result<Json, String>,
}

pub fn from_json(text: &str) -> Result<Vec<Line>> {
    let read = |record: Record| match Json::parse(&record.text) {
        _ if record.is_too_large => {
            Line { number: record.line, content: Err("is larger than 1 MiB".to_owned()) }
        }
        Ok(line) => Line { number: record.line, content: Ok(line) },
        Err(_) => {
            let (number, cause) = record.syntax_error();
            Line { number, content: Err(cause.to_string()) }
        }
    };
    let mut records = Records::new(text.as_bytes());
    let mut lines = Vec::new();
    while let Some(batch) = records.next_batch()? {
        lines.extend(batch.into_iter().map(read));
    }
    Ok(lines)
}

/// A field of a line, if it is text.
pub fn field(line: &Json, name: &str) -> Option<String> {
    Some(line.node().child(name)?.text()?.into_owned())
}

/// Refuses each line that names the same endpoint as an earlier one. The server would take it for a repeat of the
/// import, and pass over whatever differs.
pub fn refuse_repeats(lines: &mut [Line]) {
    let mut first_lines = HashMap::new();
    for line in lines {
        let Ok(content) = &line.content else { continue };
        let (name, column) = match (field(content, "id"), field(content, "url").map(|url| Url::parse(&url))) {
            (Some(id), _) => (id, "id"),
            (None, Some(Ok(mut url))) => {
                take_basic(&mut url);
                (url.into(), "url")
            }
            (None, _) => continue,
        };
        let first = *first_lines.entry((field(content, "tenant"), name, column)).or_insert(line.number);
        if first != line.number {
            let fix = "remove one, or give each an id of its own";
            line.content = Err(format!("has the same tenant and {column} as line {first}: {fix}"));
        }
    }
}
