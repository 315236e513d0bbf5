//! Cargo sees a change to an embedded file by itself, but not a new file.

fn main() {
    for folder in ["assets", "locales", "snippets", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
