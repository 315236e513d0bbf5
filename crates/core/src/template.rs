//! The template language of profiles, sources and endpoints: JSON whose strings may hold `{{path}}`.
//!
//! Alone in a string, a path keeps its value's type and bytes, and a missing one is `null`. Among other text, or
//! in a key, it becomes text, and a missing or null one is empty.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::invalid::excerpt;
use crate::json::{Kind, Node, Piece, check_depth, pieces};
use crate::path::Path;
use crate::{Fault, Invalid, Json};

pub const MAX_TEMPLATE_BYTES: usize = 64 << 10;
pub const MAX_PATHS: usize = 500;
pub const MAX_OUTPUT_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Value(Path),
    Text(Path),
}

/// A bound on the size of a template's output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    literal_bytes: usize,
    copies: usize,
}

impl Growth {
    /// That of a value that is left as it is.
    pub(crate) const NONE: Self = Self { literal_bytes: 0, copies: 1 };

    /// A bound that holds for both.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            literal_bytes: self.literal_bytes.max(other.literal_bytes),
            copies: self.copies.max(other.copies),
        }
    }

    pub fn largest_output(self, input_bytes: usize) -> usize {
        (self.literal_bytes + self.copies * input_bytes).min(MAX_OUTPUT_BYTES)
    }
}

impl Template {
    pub fn compile(source: &Json) -> Result<Self, Invalid> {
        if source.as_str().len() > MAX_TEMPLATE_BYTES {
            return Err(Invalid::new("", format!("is larger than {} KiB", MAX_TEMPLATE_BYTES >> 10)));
        }
        check_depth("", source.as_str())?;
        check_strings(&source.node())?;

        let mut template = Self(Vec::new());
        let mut pieces = pieces(source.as_str()).peekable();
        while let Some(piece) = pieces.next() {
            match piece {
                Piece::Bare(text) => {
                    template.push_literal(&text.split_ascii_whitespace().collect::<String>())
                }
                Piece::Quoted(text) => {
                    let is_key =
                        matches!(pieces.peek(), Some(Piece::Bare(next)) if next.trim().starts_with(':'));
                    template.push_string(split(text).map_err(|cause| Invalid::new("", cause))?, is_key);
                }
            }
        }
        if template.paths().count() > MAX_PATHS {
            return Err(Invalid::new("", format!("has more than {MAX_PATHS} paths")));
        }
        Ok(template)
    }

    fn push_string(&mut self, parts: Vec<Part>, is_key: bool) {
        if let ([Part::Text(path)], false) = (parts.as_slice(), is_key) {
            return self.0.push(Part::Value(path.clone()));
        }
        self.push_literal("\"");
        self.0.extend(parts);
        self.push_literal("\"");
    }

    fn push_literal(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Literal(last)) => last.push_str(text),
            _ => self.0.push(Part::Literal(text.to_owned())),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|part| match part {
            Part::Literal(_) => None,
            Part::Value(path) | Part::Text(path) => Some(path),
        })
    }

    /// How much larger than its input the template's output can be.
    pub fn growth(&self) -> Growth {
        let mut growth = Growth::default();
        let mut copies = BTreeMap::<Vec<String>, usize>::new();
        for part in &self.0 {
            match part {
                Part::Literal(text) => growth.literal_bytes += text.len(),
                Part::Value(path) => *copies.entry(path.canonical()).or_default() += 1,
                // As text, a value's every quote and backslash is escaped.
                Part::Text(path) => *copies.entry(path.canonical()).or_default() += 2,
            }
        }
        growth.literal_bytes += "null".len() * self.paths().count();
        // A byte of the input is copied by each path that leads to it, or to something that holds it.
        let copies_of =
            |path: &Vec<String>| (1..=path.len()).filter_map(|end| copies.get(&path[..end])).sum();
        growth.copies = copies.keys().map(copies_of).max().unwrap_or(0);
        growth
    }

    pub fn check_roots(&self, roots: &[&str]) -> Result<(), Invalid> {
        self.paths().try_for_each(|path| path.check_root(roots))
    }

    /// Puts `root` before each path that does not start with it.
    pub(crate) fn rooted_at(mut self, root: &str) -> Self {
        for part in &mut self.0 {
            if let Part::Value(path) | Part::Text(path) = part {
                path.start_at(root);
            }
        }
        self
    }

    pub fn render(&self, scope: &Node<'_>) -> Result<Json, Invalid> {
        // The pieces are gathered first, so that a large payload is copied once.
        let mut pieces = Vec::with_capacity(self.0.len());
        let mut length = 0;
        for part in &self.0 {
            let piece: Cow<'_, str> = match part {
                Part::Literal(text) => text.into(),
                Part::Value(path) => path.find(scope).map_or("null", Node::raw).into(),
                Part::Text(path) => path.find(scope).map(as_text).unwrap_or_default(),
            };
            length += piece.len();
            if length > MAX_OUTPUT_BYTES {
                let message = format!("makes a body larger than {} MiB", MAX_OUTPUT_BYTES >> 20);
                return Err(Invalid::new("template", message).because(Fault::TooLarge));
            }
            pieces.push(piece);
        }
        Ok(Json::trusted(pieces.concat()))
    }
}

/// A value as it stands in the middle of a JSON string.
fn as_text<'a>(node: &Node<'a>) -> Cow<'a, str> {
    match node.kind() {
        Kind::Null => "".into(),
        Kind::String => node.escaped_text().unwrap_or_default().into(),
        _ => Json::of(node.raw()).node().escaped_text().unwrap_or_default().to_owned().into(),
    }
}

/// Splits a string's contents, still escaped, into text and paths.
fn split(mut text: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    while let Some((before, rest)) = text.split_once("{{") {
        let (path, after) = rest
            .split_once("}}")
            .ok_or_else(|| format!("`{{{{{}` is not closed by `}}}}`", excerpt(rest)))?;
        // An editor may have written a name's accents as escapes.
        let path: String = serde_json::from_str(&format!("\"{path}\""))
            .map_err(|_| format!("`{}` is not a path", excerpt(path)))?;
        if !before.is_empty() {
            parts.push(Part::Literal(before.to_owned()));
        }
        parts.push(Part::Text(Path::parse(&path)?));
        text = after;
    }
    if !text.is_empty() {
        parts.push(Part::Literal(text.to_owned()));
    }
    Ok(parts)
}

/// Finds a mistake in a value together with its place, which the flat walk of `compile` does not know.
fn check_strings(node: &Node<'_>) -> Result<(), Invalid> {
    if let Some(text) = node.escaped_text() {
        return split(text).map(drop).map_err(|cause| Invalid::new("", cause));
    }
    for member in node.members() {
        check_strings(&member.value).map_err(|error| error.within(excerpt(&member.name)))?;
    }
    for (index, item) in node.items().iter().enumerate() {
        check_strings(item).map_err(|error| error.within(format!("[{index}]")))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
