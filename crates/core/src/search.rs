//! Finds text in events as people type it: in any letter case, with or without accents, however JSON spells it.
//!
//! The text becomes one regular expression over raw JSON, so a payload is searched without being parsed.

use std::fmt::Write;
use std::ops::Range;

use regex::bytes::Regex;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use utoipa::ToSchema;

use crate::json::Node;
use crate::{Invalid, Json};

const MAX_LENGTH: usize = 255;
/// How many characters an excerpt has on each side of what was found.
const AROUND: usize = 40;
/// Latin letters with accents, as single characters.
const ACCENTED: [Range<char>; 2] = ['\u{c0}'..'\u{250}', '\u{1e00}'..'\u{1f00}'];
/// Accents that follow their letter, as themselves or as escapes.
const MARKS: &str = r"(?:[\u0300-\u036f]|\\u03[0-6][0-9a-f])*";
/// A `+` is a space to the libraries that write queries, and itself in a phone number.
const BLANKS: &str = r"(?:[ +\xa0]|\\[ntr]|\\u00(?:20|2b|a0))+";

pub struct Needle(Regex);

/// Where an event has the text that was searched for.
#[derive(Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Excerpt {
    /// `id`, `key`, `subjects`, or a path such as `data.customer.name`.
    pub field: String,
    /// The field's value, or of a long one the part around the text.
    pub text: String,
}

impl Needle {
    pub fn new(field: &str, text: &str) -> Result<Self, Invalid> {
        if text.chars().count() > MAX_LENGTH {
            return Err(Invalid::new(field, format!("is longer than {MAX_LENGTH} characters")));
        }
        // People write an order's number as #1042, and copy invisible characters with it.
        let text =
            text.trim_matches(|each: char| each.is_whitespace() || "\u{200b}\u{200e}\u{feff}".contains(each));
        let text = text.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(text);
        let letters = Vec::from_iter(text.nfc().filter(|each| !('\u{300}'..'\u{370}').contains(each)));
        if letters.is_empty() {
            return Err(Invalid::new(field, "is empty"));
        }
        let is_blank = |letter: &char| letter.is_whitespace() || *letter == '+';
        let runs = letters.chunk_by(|a, b| is_blank(a) && is_blank(b));
        let pattern: String =
            runs.map(|run| if is_blank(&run[0]) { BLANKS.into() } else { spellings(run[0]) }).collect();
        Regex::new(&format!("(?i){pattern}"))
            .map(Self)
            .map_err(|_| Invalid::new(field, "is too long to search for"))
    }

    pub fn is_in(&self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.is_match(bytes.as_ref())
    }

    pub fn in_text(&self, field: &str, text: &str) -> Option<Excerpt> {
        let found = self.0.find(text.as_bytes())?;
        Some(excerpt(field.to_owned(), text, found.range()))
    }

    /// The excerpt is of the innermost value that holds the first match.
    pub fn in_json(&self, field: &str, json: &Json) -> Option<Excerpt> {
        let found = self.0.find(json.as_str().as_bytes())?.as_bytes().as_ptr_range();
        let holds = |node: &Node<'_>| {
            let bytes = node.raw().as_bytes().as_ptr_range();
            bytes.start <= found.start && found.end <= bytes.end
        };
        let root = json.node();
        let mut node = &root;
        let mut path = field.to_owned();
        loop {
            let members = node.members().iter().map(|member| (member.name.to_string(), &member.value));
            let items = node.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
            let Some((name, child)) = members.chain(items).find(|(_, child)| holds(child)) else { break };
            path = format!("{path}.{name:.64}");
            node = child;
        }
        let text = node.text().unwrap_or(node.raw().into());
        Some(self.in_text(&path, &text).unwrap_or_else(|| excerpt(path, &text, 0..0)))
    }
}

fn excerpt(field: String, text: &str, found: Range<usize>) -> Excerpt {
    let start = text[..found.start].char_indices().nth_back(AROUND - 1).map_or(0, |(at, _)| at);
    let end = text[found.end..].char_indices().nth(AROUND).map_or(text.len(), |(at, _)| found.end + at);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    Excerpt { field, text: format!("{}{}{}", cut(start > 0), &text[start..end], cut(end < text.len())) }
}

/// The letter without its accents.
fn plain(letter: char) -> char {
    let mut parts = letter.nfd();
    let first = parts.next().unwrap_or(letter);
    if first.is_ascii() && parts.all(is_combining_mark) { first.to_ascii_lowercase() } else { letter }
}

/// A pattern for each way in which JSON can hold this letter, or the same with other accents.
fn spellings(letter: char) -> String {
    let base = plain(letter);
    let mut forms =
        Vec::from_iter(base.to_lowercase().take(1).chain(base.to_uppercase().take(1)).chain([base]));
    if base.is_ascii_alphabetic() {
        forms.extend(ACCENTED.into_iter().flatten().filter(|accented| plain(*accented) == base));
    }
    forms.dedup();
    let backslash = if matches!(letter, '"' | '\\' | '/') { r"\\?" } else { "" };
    let mut pattern = format!("(?:{backslash}[{}]", regex::escape(&String::from_iter(&forms)));
    // No encoder escapes ASCII's letters and digits.
    for form in forms.iter().filter(|form| !form.is_ascii_alphanumeric()) {
        pattern.push('|');
        for unit in form.encode_utf16(&mut [0; 2]) {
            write!(pattern, r"\\u{unit:04x}").expect("a string has room");
        }
    }
    pattern + ")" + if base.is_alphabetic() { MARKS } else { "" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn find(text: &str, json: &str) -> Option<(String, String)> {
        let found = Needle::new("q", text).unwrap().in_json("data", &Json::parse(json.as_bytes()).unwrap());
        found.map(|excerpt| (excerpt.field, excerpt.text))
    }

    #[test]
    fn a_name_is_found_however_it_is_typed_or_stored() {
        for stored in ["José Conceição", r"Jos\u00e9 Concei\u00E7\u00e3o", "JOSE\u{301}\u{a0}CONCEICAO"] {
            for typed in ["jose conceicao", " JOSÉ  Conceição\n", "Jose\u{301}+conc"] {
                let found = find(typed, &format!(r#"{{"n": 1, "buyers": [{{"name": "{stored}"}}]}}"#));
                assert_eq!(found.unwrap().0, "data.buyers.0.name", "{typed} in {stored}");
            }
        }
        assert_eq!(find("josa", r#""José""#), None);
        assert_eq!(find("a.c", r#""abc""#), None);
    }

    #[test]
    fn the_excerpt_is_the_value_or_the_part_around_the_text() {
        assert_eq!(find("#1042", r#"{"order": 10425}"#), Some(("data.order".into(), "10425".into())));
        assert_eq!(find("a/b", r#"{"url": "a\/b"}"#), Some(("data.url".into(), "a/b".into())));
        let long = format!(r#""{0}x{0}""#, "é".repeat(100));
        assert_eq!(find("x", &long).unwrap().1, format!("…{0}x{0}…", "é".repeat(AROUND)));
        assert!(Needle::new("q", &"a".repeat(MAX_LENGTH)).is_ok() && Needle::new("q", " ").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..ProptestConfig::default() })]
        #[test]
        fn any_text_finds_itself(text in r"[!-~À-ÿА-я中😀]{1,5}") {
            prop_assert!(find(&text, Json::of(&[&text]).as_str()).is_some());
        }
    }
}
