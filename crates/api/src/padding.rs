//! Refuses a credential that was copied with more than itself, such as the line break that ends a file.
//!
//! Trimming would be a guess: the other side may hold the padded form, and then no signature would verify.

use pombo_core::Invalid;

pub(crate) fn check_unpadded(field: &str, credential: &str) -> Result<(), Invalid> {
    if credential.starts_with(is_invisible) || credential.ends_with(is_invisible) {
        let message = "starts or ends with a space, a line break or another invisible character; remove it";
        return Err(Invalid::new(field, message));
    }
    if credential.contains(char::is_control) {
        return Err(Invalid::new(field, "holds a line break or another control character"));
    }
    Ok(())
}

fn is_invisible(character: char) -> bool {
    // The soft hyphen, the characters of no width, the marks of direction, and the byte order mark.
    let is_formatting = matches!(
        character,
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
    );
    character.is_whitespace() || character.is_control() || is_formatting
}
