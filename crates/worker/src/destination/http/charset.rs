//! Reads a response in the charset that it declares.

use encoding_rs::{Encoding, UTF_8};

/// How far into a page its own declaration may be, as in HTML.
const DECLARATION_BYTES: usize = 1024;

/// `None` where the bytes are best left as they are.
pub fn decode(body: &[u8], content_type: &[u8]) -> Option<String> {
    // An error without a length is a character that the cap has cut.
    let is_utf8 = str::from_utf8(body).map_or_else(|error| error.error_len().is_none(), |_| true);
    let in_page = || {
        let start = Some(&body[..body.len().min(DECLARATION_BYTES)]).filter(|_| !is_utf8)?;
        declared(start, b"charset=").or_else(|| declared(start, b"encoding="))
    };
    let marked = Encoding::for_bom(body).map(|(encoding, _)| encoding);
    let encoding = marked.or_else(|| declared(content_type, b"charset=")).or_else(in_page)?;
    // Many servers declare ISO-8859-1 whatever they send, and real text in it is hardly ever valid UTF-8.
    let is_mislabelled = encoding.is_ascii_compatible() && is_utf8 && is_whole_or_accented(body);
    if encoding == UTF_8 || is_mislabelled {
        return None;
    }
    // The decoder holds back a character that the cap has cut.
    let mut decoder = encoding.new_decoder();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(body.len())?);
    let _ = decoder.decode_to_string(body, &mut text, false);
    Some(text)
}

/// In ISO-8859-1, `olá` passes for ASCII followed by the start of a character.
fn is_whole_or_accented(body: &[u8]) -> bool {
    body.utf8_chunks().next().is_none_or(|chunk| chunk.invalid().is_empty() || !chunk.valid().is_ascii())
}

fn declared(text: &[u8], key: &[u8]) -> Option<&'static Encoding> {
    let start = text.windows(key.len()).position(|window| window.eq_ignore_ascii_case(key))? + key.len();
    let mut words = text[start..].split(|byte| b"\"'; />?".contains(byte));
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?)
}
