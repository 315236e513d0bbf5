//! Reads endpoints from CSV, as spreadsheets save it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use pombo_core::Json;
use pombo_core::csv::cell_text;

use super::lines::Line;
use crate::columns::{COLUMNS, field_of};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title, or Excel's `sep=;`, may stand above the header.
const HEADER_WITHIN_ROWS: usize = 20;

struct Row<'a> {
    /// The line on which it starts.
    number: usize,
    source: &'a str,
    cells: csv::StringRecord,
}

enum Column {
    Known(&'static str),
    Ignored,
    Unnamed,
}

pub fn read(text: &str, ignored: &[String]) -> Result<Vec<Line>> {
    let (header, rows) = (DELIMITERS.into_iter())
        .find_map(|delimiter| {
            let mut rows = rows(text, delimiter);
            let header = rows.by_ref().take(HEADER_WITHIN_ROWS).find(Row::is_header)?;
            Some((header, rows))
        })
        .context(
            "it has no header with the columns `tenant` and `url`, as CSV must, and does not start with `{`, as JSON Lines does",
        )?;
    let columns = columns(&header, ignored)?;
    let is_blank = |row: &Row<'_>| row.cells.iter().all(|cell| cell.trim().is_empty());
    // Files that were joined repeat their header.
    let is_the_header = |row: &Row<'_>| row.cells.iter().map(plain).eq(header.cells.iter().map(plain));
    let rows = rows.filter(|row| !is_blank(row) && !is_the_header(row));
    Ok(rows.map(|row| Line { number: row.number, content: row.to_json(&columns) }).collect())
}

/// The reader's own line numbers leave out blank lines and lone carriage returns, so they are counted here.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row<'_>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut number, mut counted_to) = (1, 0);
    std::iter::from_fn(move || {
        let from = reader.position().byte() as usize;
        let mut cells = csv::StringRecord::new();
        reader
            .read_record(&mut cells)
            .expect("text in memory is readable, and rows may differ")
            .then_some(())?;
        let to = reader.position().byte() as usize;
        let source = text[from..to].trim_start_matches(['\r', '\n']);
        let passed = &text[counted_to..to - source.len()];
        number += passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count();
        counted_to += passed.len();
        Some(Row { number, source, cells })
    })
}

/// A column's name, whatever its case, blanks and punctuation.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
}

fn columns(header: &Row<'_>, ignored: &[String]) -> Result<Vec<Column>> {
    let column = |cell: &str| {
        let name = plain(cell);
        if ignored.iter().any(|ignored| plain(ignored) == name) {
            return Ok(Column::Ignored);
        }
        if cell.trim().is_empty() {
            return Ok(Column::Unnamed);
        }
        // A misspelt `secret` that was passed over would give every endpoint a new one.
        let known = COLUMNS.into_iter().find(|known| plain(known) == name).with_context(|| {
            format!(
                "line {}: the column `{cell:.64}` is none of: {}. Rename it, or add --ignore-column '{cell:.64}'",
                header.number,
                COLUMNS.join(", ")
            )
        })?;
        let count = header.cells.iter().filter(|other| plain(other) == name).count();
        ensure!(count == 1, "line {}: there is more than one column `{known}`", header.number);
        Ok(Column::Known(known))
    };
    header.cells.iter().map(column).collect()
}

impl Row<'_> {
    fn is_header(&self) -> bool {
        ["tenant", "url"].iter().all(|name| self.cells.iter().any(|cell| plain(cell) == *name))
    }

    fn to_json(&self, columns: &[Column]) -> Result<Json, String> {
        let source_lines = self.source.trim_end().lines().count();
        if self.source.matches('"').count() % 2 == 1 && source_lines > 1 {
            let last = self.number + source_lines - 1;
            return Err(format!("has a quote that is not closed, and so takes in the lines up to {last}"));
        }
        let mut fields = BTreeMap::new();
        for (index, cell) in self.cells.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty()) {
            match columns.get(index).unwrap_or(&Column::Unnamed) {
                Column::Known(column) => {
                    check_unspoilt(column, cell.trim())?;
                    let (name, value) = field_of(column, text_in(cell))?;
                    fields.insert(name, value);
                }
                Column::Ignored => {}
                Column::Unnamed => {
                    return Err(format!(
                        "has a value in column {}, which has no name. A cell that holds the separator needs quotes",
                        index + 1
                    ));
                }
            }
        }
        Ok(Json::of(&fields))
    }
}

/// `="007"` is the other way in which programs keep text from a spreadsheet.
fn text_in(cell: &str) -> &str {
    cell.trim().strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or_else(|| cell_text(cell))
}

/// Refuses what a spreadsheet or a database leaves in place of a value. Each would pass for a name or a secret.
fn check_unspoilt(column: &str, cell: &str) -> Result<(), String> {
    let is_error = cell == "#N/A"
        || (cell.starts_with('#')
            && cell.ends_with(['?', '!'])
            && cell.len() <= 10
            && cell == cell.to_uppercase());
    let cause = if matches!(column, "description" | "tenant_name") {
        return Ok(());
    } else if cell.to_uppercase().contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok() {
        "a number that a spreadsheet has rounded. Format the column as text, and fill it in again from its source"
    } else if is_error {
        "a spreadsheet's error, as when text is taken for a formula. Format the column as text, and fill it in again"
    } else if matches!(cell, "NULL" | "\\N") {
        "a database's word for no value. Leave the cell empty"
    } else {
        return Ok(());
    };
    Err(format!("{column}: `{cell}` is {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line as `number:content`.
    fn lines(text: &str) -> Vec<String> {
        let show = |line: Line| {
            format!("{}:{}", line.number, line.content.map_or_else(|cause| cause, Json::into_string))
        };
        read(text, &["Notes".to_owned()]).unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn every_dialect_gives_the_same_fields_and_the_line_that_an_editor_shows() {
        let fields =
            r#"{"description":"a;\n\"b\"","event_types":["x.*","y"],"secret":"+1","tenant":"007","url":"u"}"#;
        for (text, number) in [
            ("tenant,url,secret,event_types,description\n007,u,+1,\"x.*, y\",\"a;\n\"\"b\"\"\"", 2),
            (
                "sep=;\r\n Tenant ;URL;Secret;Event Types;Description;;\r\n\r\n'007; u;'+1;x.*,y;\"a;\n\"\"b\"\"\";;\r\n;;;;\r\n",
                4,
            ),
            (
                "Title\r\rtenant\turl\tsecret\tevent-types\tdescription\tnotes\r=\"007\"\tu\t+1\t{x.*,y}\t\"a;\n\"\"b\"\"\"\tz\r",
                4,
            ),
        ] {
            assert_eq!(lines(text), [format!("{number}:{fields}")], "{text}");
        }
    }

    #[test]
    fn a_spoilt_row_is_named_with_its_cause() {
        let text = "tenant,url,secret\n\"a\r\nb\",u\n1.23E+11,u\n\"1,2E+11\",u\na,u,#NAME?\na,u,NULL\na,u,s,t\n\
                    tenant,url,secret\na,u,\"s\nb,u\n";
        let causes = [
            "2:{",
            "4:tenant: `1.23E+11` is a number",
            "5:tenant: `1,2E+11` is a number",
            "6:secret: `#NAME?` is a spreadsheet's error",
            "7:secret: `NULL` is a database's",
            "8:has a value in column 4",
            "10:has a quote that is not closed, and so takes in the lines up to 11",
        ];
        let lines = lines(text);
        assert_eq!(lines.len(), causes.len(), "{lines:?}");
        for (line, cause) in lines.iter().zip(causes) {
            assert!(line.starts_with(cause), "{line}");
        }
    }

    #[test]
    fn a_header_that_is_missing_misspelt_or_ambiguous_stops_the_import() {
        for (text, words) in [
            ("acme,https://example.com", "no header"),
            ("tenant,url,secrets", "`secrets` is none of"),
            ("tenant,url,URL", "more than one column `url`"),
        ] {
            let error = read(text, &[]).err().unwrap().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
