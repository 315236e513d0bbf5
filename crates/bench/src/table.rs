//! Tables in Markdown, padded to read well in a terminal too.

use std::fmt::{self, Formatter};

/// The first column is aligned left, and the others right. Writes nothing when there are no rows.
pub fn write(f: &mut Formatter<'_>, head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> fmt::Result {
    let mut lines: Vec<Vec<String>> = rows.collect();
    if lines.is_empty() {
        return Ok(());
    }
    lines.insert(0, head.iter().map(|&title| title.into()).collect());
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..head.len()).map(width).collect();
    let rule =
        |(column, &width): (usize, &usize)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
    lines.insert(1, widths.iter().enumerate().map(rule).collect());

    for line in &lines {
        write!(f, "| {:<1$} |", line[0], widths[0])?;
        for (cell, &width) in line.iter().zip(&widths).skip(1) {
            write!(f, " {cell:>width$} |")?;
        }
        writeln!(f)?;
    }
    writeln!(f)
}

/// A figure with this many decimals, or a dash where there is none.
pub fn figure(value: impl Into<Option<f64>>, decimals: usize) -> String {
    value.into().filter(|value| value.is_finite()).map_or("-".into(), |value| format!("{value:.decimals$}"))
}
