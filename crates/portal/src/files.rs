//! Reads the files that are built in, and tells the type of a file by its name.

use std::path::Path;

use rust_embed::Embed;

pub fn content_type(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
        "css" => "text/css; charset=utf-8",
        "mjs" => "text/javascript",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "webp" => "image/webp",
        _ => return None,
    })
}

/// The text of a file that is built in.
pub fn text<Folder: Embed>(name: &str) -> String {
    let file = Folder::get(name).unwrap_or_else(|| panic!("{name} is built in"));
    String::from_utf8_lossy(&file.data).into_owned()
}
