//! The workspace's code as text, for the tests that hold the translations to what other crates can say.

use std::path::Path;

/// Each file of these crates, without its comments, tests and examples for the OpenAPI document.
/// The table of translations is left out too.
pub fn of(crates: &[&str]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    crates.iter().flat_map(|name| below(&root.join(name).join("src"))).collect()
}

fn below(path: &Path) -> Vec<String> {
    if let Ok(entries) = path.read_dir() {
        return entries.flat_map(|entry| below(&entry.unwrap().path())).collect();
    }
    if ["mistake.rs", "tests.rs"].iter().any(|name| path.ends_with(name)) {
        return Vec::new();
    }
    let source = std::fs::read_to_string(path).unwrap();
    let code = source.lines().take_while(|line| *line != "mod tests {");
    vec![
        code.filter(|line| !["//", "#[schema("].iter().any(|start| line.trim().starts_with(start)))
            .collect::<Vec<_>>()
            .join("\n"),
    ]
}

/// What stands in quotes.
pub fn quoted(code: &str) -> impl Iterator<Item = &str> {
    code.lines().flat_map(|line| line.split('"').skip(1).step_by(2))
}
