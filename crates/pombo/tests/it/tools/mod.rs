//! The commands that people run by hand.

mod catalogue;
mod completions;
mod doctor;
mod import;
mod listen;
mod older_signatures;
mod rejected;
mod replay;
mod send;
mod verify;

use std::io::Write;

use pombo_testkit::{ADMIN_KEY, Exit, Launch};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{BINARY, Scene};

/// A tool that has no settings at all.
fn tool(args: &[&str]) -> Launch {
    Launch::new(BINARY).without("POMBO_LISTEN").without("POMBO_METRICS_LISTEN").args(args)
}

/// A tool that has only the server's URL and a key.
pub fn client(scene: &Scene, args: &[&str]) -> Launch {
    tool(args).env("POMBO_URL", scene.pombo.url()).env("POMBO_API_KEY", ADMIN_KEY)
}

fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file
}

/// Runs it, and asserts its exit code.
pub async fn run(launch: Launch, code: i32) -> Exit {
    let exit = launch.run().await;
    assert_eq!(exit.status.code(), Some(code), "{exit:?}");
    exit
}

/// The same with `--json`, returning each line.
async fn results(launch: Launch, code: i32) -> Vec<Value> {
    json_lines(&run(launch.args(["--json"]), code).await.stdout)
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in {text}");
}
