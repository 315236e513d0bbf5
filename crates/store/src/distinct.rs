//! Finds the distinct values of an index's column with one look for each, however many rows share a value.

/// A subquery of the distinct texts in `column`, in order, among the rows of `table` that meet `condition`. The column
/// must come first in an index, or after those that the condition fixes. It starts at the text `from`, and is read only
/// as far as it is needed.
pub(crate) fn distinct(column: &str, table: &str, condition: &str, from: &str) -> String {
    let next = |bound: &str| {
        format!(
            "(SELECT {column} FROM {table} WHERE {column} {bound} AND {condition} ORDER BY {column} LIMIT 1)"
        )
    };
    format!(
        "(WITH RECURSIVE found (value) AS ({} UNION ALL SELECT next.* FROM found, LATERAL {} next)
          SELECT value AS {column} FROM found)",
        next(&format!(">= {from}")),
        next("> found.value")
    )
}
