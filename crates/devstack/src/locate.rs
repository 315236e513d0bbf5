//! Finds the servers' programs: on `PATH` first, then where Debian and Homebrew put them.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

const HOMEBREW: [&str; 3] = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"];

/// The folder that holds `postgres` and `initdb`.
pub(crate) fn postgres() -> Result<PathBuf> {
    let debian = newest_first(Path::new("/usr/lib/postgresql"), "");
    let homebrew = HOMEBREW.iter().flat_map(|root| newest_first(&Path::new(root).join("opt"), "postgresql@"));
    let packaged = debian.into_iter().chain(homebrew).map(|dir| dir.join("bin"));
    first_with(&["postgres", "initdb"], on_path().into_iter().chain(packaged))
        .with_context(|| missing("PostgreSQL 15 or later", "postgresql", "postgresql@18"))
}

/// The folder that holds `rabbitmq-server` and `rabbitmqctl`.
pub(crate) fn rabbitmq() -> Result<PathBuf> {
    // Linux packages put wrappers in /usr/sbin that run the system's own node as the system's own user.
    let unwrapped =
        on_path().into_iter().filter(|dir| dir.canonicalize().is_ok_and(|dir| dir != Path::new("/usr/sbin")));
    let debian = [PathBuf::from("/usr/lib/rabbitmq/bin")];
    first_with(&["rabbitmq-server", "rabbitmqctl"], unwrapped.chain(debian).chain(homebrew("rabbitmq/sbin")))
        .with_context(|| missing("RabbitMQ", "rabbitmq-server", "rabbitmq"))
}

/// The folder that holds `erl` and `epmd`.
pub(crate) fn erlang() -> Result<PathBuf> {
    first_with(&["erl", "epmd"], on_path().into_iter().chain(homebrew("erlang/bin")))
        .with_context(|| missing("Erlang, which RabbitMQ runs on,", "rabbitmq-server", "rabbitmq"))
}

/// The folder that holds `minio`. Debian has no package of it, so the tests install their own in `installed`.
pub(crate) fn minio(installed: &Path) -> Result<PathBuf> {
    first_with(&["minio"], on_path().into_iter().chain([installed.to_owned()]))
        .context("MinIO is not installed, or not on PATH. `scripts/install minio` installs it")
}

/// The folder that holds `mailpit`, which Debian lacks too.
pub(crate) fn mailpit(installed: &Path) -> Result<PathBuf> {
    first_with(&["mailpit"], on_path().into_iter().chain([installed.to_owned()]))
        .context("Mailpit is not installed, or not on PATH. `scripts/install mailpit` installs it")
}

pub(crate) fn on_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|dir| dir.is_absolute()).collect()
}

fn homebrew(folder: &str) -> [PathBuf; 3] {
    HOMEBREW.map(|root| Path::new(root).join("opt").join(folder))
}

fn first_with(programs: &[&str], mut dirs: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    dirs.find(|dir| programs.iter().all(|program| dir.join(program).is_file()))
}

/// The entries of `parent` that are named `prefix` and a major version.
fn newest_first(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut versions: Vec<(u32, PathBuf)> = (parent.read_dir().into_iter().flatten().flatten())
        .filter_map(|entry| {
            Some((entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok()?, entry.path()))
        })
        .collect();
    versions.sort();
    versions.into_iter().rev().map(|(_, dir)| dir).collect()
}

fn missing(what: &str, apt: &str, brew: &str) -> String {
    format!(
        "{what} is not installed, or not on PATH. `make run` installs it, \
         as does `apt install {apt}` or `brew install {brew}`"
    )
}
