//! Cells of CSV that a spreadsheet leaves as they are.
//!
//! A spreadsheet runs a cell that starts like a formula, and rewrites one that looks like a number or a date. An apostrophe in
//! front stops both.

use std::borrow::Cow;

/// From this many digits on, Excel shows a number as `1.23E+11`, and saves it so.
const ROUNDED_DIGITS: usize = 12;

/// The cell for a piece of text. [`cell_text`] gives the text back.
pub fn text_cell(text: &str) -> Cow<'_, str> {
    if needs_apostrophe(text) { format!("'{text}").into() } else { text.into() }
}

/// The text of a cell, without the apostrophe that [`text_cell`] added, or else without the blanks around it.
pub fn cell_text(cell: &str) -> &str {
    cell.trim_start().strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell.trim())
}

/// The text's own apostrophes are passed over, so that `'=1` and `=1` get different cells.
fn needs_apostrophe(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@'])
        || text != text.trim()
        || is_rewritten_as_a_number(text)
        || is_taken_for_a_date(text)
}

fn is_rewritten_as_a_number(text: &str) -> bool {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.len() >= ROUNDED_DIGITS || (text.len() > 1 && text.starts_with('0'));
    }
    text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok()
}

/// Such as `10-2024` or `1/2`. A whole ISO date means the same afterwards.
fn is_taken_for_a_date(text: &str) -> bool {
    let parts = Vec::from_iter(text.split(['-', '/']));
    let is_part =
        |part: &&str| (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    (2..=3).contains(&parts.len()) && parts.iter().all(is_part) && text.parse::<jiff::civil::Date>().is_err()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_change_gets_an_apostrophe() {
        for text in [
            "=1+1",
            "+55",
            "-x",
            "@a",
            "\t=1",
            "\r=1",
            " =1",
            "a ",
            "'=1",
            "007",
            "123456789012",
            "12e3",
            "10-2024",
            "1/2",
        ] {
            assert_eq!(text_cell(text), format!("'{text}"));
        }
        for text in [
            "",
            "a=1",
            "'tis",
            "0",
            "12345678901",
            "1.5",
            "e",
            "whsec_a+b=",
            "2026-10-23T14:30:00Z",
            "2026-10-23",
        ] {
            assert_eq!(text_cell(text), text);
        }
    }

    #[test]
    fn a_typed_cell_loses_its_blanks_and_keeps_its_own_apostrophe() {
        assert_eq!([" acme ", "'tis", " '+1"].map(cell_text), ["acme", "'tis", "+1"]);
    }

    proptest! {
        #[test]
        fn any_text_comes_back_from_its_cell(text in r"['=+\-@ \t\r\n01eE.aç]{0,14}") {
            assert_eq!(cell_text(&text_cell(&text)), text);
        }
    }
}
