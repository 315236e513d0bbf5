//! The manual: its links, its lists, and its examples, which are taken from the pages themselves.
//!
//! A test names all of a page's blocks in a language, so that a new one cannot go untested.

mod commands;
mod examples;
mod recipes;
mod verifiers;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pombo_testkit::Launch;
use tokio::process::Command;

use crate::support::BINARY;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    entries(folder).filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

#[track_caller]
fn blocks<const N: usize>(page: &str, language: &str) -> [String; N] {
    let text = read(format!("docs/{page}.md"));
    let opening = format!("{language}\n");
    let fenced = text.split("```").skip(1).step_by(2);
    let found: Vec<_> = fenced.filter_map(|block| block.strip_prefix(&opening).map(str::to_owned)).collect();
    found.try_into().expect("the page has another number of such blocks")
}

/// Runs one of the programs that use other projects' real libraries.
pub fn peer(file: &str) -> Command {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers");
    let mut command =
        Command::new(if file.ends_with(".py") { folder.join("venv/bin/python") } else { "node".into() });
    command.arg(file).current_dir(folder).kill_on_drop(true);
    command
}

/// Runs `code` beside the libraries that `make test` installs.
fn script(language: &str, code: &str) -> Command {
    let libraries = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verifiers");
    let (program, flags): (PathBuf, &[&str]) = match language {
        "js" => ("node".into(), &["--input-type=module", "--eval"]),
        "python" => (libraries.join("venv/bin/python"), &["-c"]),
        "php" => ("php".into(), &["-r"]),
        _ => (language.into(), &["-c"]),
    };
    let mut command = Command::new(program);
    command.args(flags).arg(code).current_dir(libraries).env("no_proxy", "*").kill_on_drop(true);
    command
}

pub async fn output_of(command: &mut Command) -> String {
    let output = command.output().await.unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_relative_link_resolves() {
    let mut broken = Vec::new();
    for page in pages_in(".").chain(pages_in("docs")) {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor)) {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page_and_the_map_every_crate() {
    let name = |path: PathBuf| path.file_name().unwrap().to_string_lossy().into_owned();
    for page in pages_in("docs").map(name) {
        assert!(read("README.md").contains(&format!("(docs/{page})")), "{page}");
    }
    for member in entries("crates").filter(|path| path.is_dir()).map(name) {
        assert!(read("docs/architecture.md").contains(&format!("(../crates/{member})")), "{member}");
    }
}

#[tokio::test]
async fn the_settings_page_names_every_setting_that_the_binary_knows() {
    let said = Launch::new(BINARY).args(["serve"]).env("POMBO_UNHEARD_OF", "1").run().await.stderr;
    let known: BTreeSet<_> = said.trim().rsplit_once(": ").unwrap().1.split(", ").collect();
    assert!(known.contains("database_url"), "{said}");

    let page = read("docs/settings.md");
    for key in known {
        let spellings = [format!("| `POMBO_{}`", key.to_uppercase()), format!("[{key}]")];
        assert!(spellings.iter().any(|spelling| page.contains(spelling)), "{key} is not on the page");
    }
}
