//! Undoes the escapes of JSON, URLs and HTML, however they are layered, so that all spellings of a text read alike.

use std::ops::Range;

const OPENERS: &[u8] = br"%\&";
const LONGEST_ESCAPE: usize = "&#x10FFFF;".len();

pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each byte's spelling starts in the original, and then where the original ends.
    starts: Vec<usize>,
}

impl Unescaped {
    pub fn new(text: &[u8], is_cut_short: bool) -> Self {
        let mut bytes = Vec::with_capacity(text.len());
        let mut starts = Vec::with_capacity(text.len() + 1);
        for (start, byte) in text.iter().enumerate() {
            bytes.push(*byte);
            starts.push(start);
            // What one escape stands for can complete another, as in `%5C%2F`.
            while let Some((open, meaning)) = last_escape(&bytes) {
                let start = starts[open];
                bytes.splice(open.., meaning);
                starts.truncate(open);
                starts.resize(bytes.len(), start);
            }
        }
        // An escape that was cut in half is dropped, since its characters would not match the rest of a secret.
        while let Some(open) =
            last_opener(&bytes).filter(|open| is_cut_short && is_unfinished(&bytes[*open..]))
        {
            bytes.truncate(open);
            starts.truncate(open);
        }
        // A form writes a space as a plus, and whoever reads a query takes a plus for a space.
        for byte in &mut bytes {
            if *byte == b'+' {
                *byte = b' ';
            }
        }
        // Each layer of JSON doubles a backslash, so backslashes are left out, and count as part of the next byte.
        let mut was_backslash = false;
        let mut each = bytes.iter();
        starts.push(text.len());
        starts.retain(|_| !std::mem::replace(&mut was_backslash, each.next() == Some(&b'\\')));
        bytes.retain(|byte| *byte != b'\\');
        Self { bytes, starts }
    }

    /// Where some of the bytes stood in the original.
    pub fn origin(&self, place: Range<usize>) -> Range<usize> {
        self.starts[place.start]..self.starts[place.end]
    }
}

/// Where the escape that ends the text starts, and what it stands for.
fn last_escape(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let open = last_opener(&text[..text.len() - 1])?;
    meaning(&text[open..]).map(|meaning| (open, meaning)).or_else(|| {
        // JSON spells an emoji as two escapes, neither of which means anything alone.
        let open = open.checked_sub(r"\uD83D".len())?;
        let [b'\\', b'u', _, _, _, _, b'\\', b'u', _, _, _, _] = text[open..] else { return None };
        let pair: String = serde_json::from_slice(&[b"\"", &text[open..], b"\""].concat()).ok()?;
        Some((open, pair.into_bytes()))
    })
}

fn last_opener(text: &[u8]) -> Option<usize> {
    (text.len().saturating_sub(LONGEST_ESCAPE - 1)..text.len()).rfind(|at| OPENERS.contains(&text[*at]))
}

fn is_unfinished(escape: &[u8]) -> bool {
    let longest = match escape[0] {
        b'%' => "%2".len(),
        b'\\' => r"\u002".len(),
        _ => "&#x002F".len(),
    };
    escape.len() <= longest && escape[1..].iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'#')
}

fn meaning(escape: &[u8]) -> Option<Vec<u8>> {
    let number = |digits: &[u8], radix| {
        u32::from_str_radix(str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?, radix)
            .ok()
    };
    let character = match escape {
        [b'%', digits @ ..] if digits.len() == 2 => return hex::decode(digits).ok(),
        [b'\\', b'u', digits @ ..] if digits.len() == 4 => char::from_u32(number(digits, 16)?)?,
        [b'\\', mark @ (b'\\' | b'/' | b'"' | b'\'')] => char::from(*mark),
        [b'&', b'#', b'x' | b'X', digits @ .., b';'] => char::from_u32(number(digits, 16)?)?,
        [b'&', b'#', digits @ .., b';'] => char::from_u32(number(digits, 10)?)?,
        b"&amp;" => '&',
        b"&lt;" => '<',
        b"&gt;" => '>',
        b"&quot;" => '"',
        b"&apos;" => '\'',
        _ => return None,
    };
    Some(character.to_string().into_bytes())
}
