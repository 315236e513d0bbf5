//! Walks valid JSON text without building anything.

use memchr::{memchr2, memchr2_iter};

use crate::Invalid;

pub const MAX_DEPTH: usize = 100;

pub enum Piece<'a> {
    /// A string's contents, still escaped.
    Quoted(&'a str),
    /// Whatever stands between two strings.
    Bare(&'a str),
}

pub fn pieces(mut json: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let Some(quoted) = json.strip_prefix('"') else {
            let bare;
            (bare, json) = json.split_at(json.find('"').unwrap_or(json.len()));
            return (!bare.is_empty()).then_some(Piece::Bare(bare));
        };
        let mut end = 0;
        loop {
            end += memchr2(b'"', b'\\', quoted.as_bytes().get(end..)?)?;
            if quoted.as_bytes()[end] == b'"' {
                break;
            }
            end += 2;
        }
        json = &quoted[end + 1..];
        Some(Piece::Quoted(&quoted[..end]))
    })
}

pub fn check_depth(field: &str, json: &str) -> Result<(), Invalid> {
    // Counting is far cheaper than walking, and settles it for most payloads.
    if memchr2_iter(b'[', b'{', json.as_bytes()).nth(MAX_DEPTH).is_none() {
        return Ok(());
    }
    let mut depth = 0;
    for piece in pieces(json) {
        let Piece::Bare(text) = piece else { continue };
        for byte in text.bytes() {
            match byte {
                b'[' | b'{' if depth == MAX_DEPTH => {
                    return Err(Invalid::new(field, format!("is nested more than {MAX_DEPTH} levels deep")));
                }
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
    }
    Ok(())
}
