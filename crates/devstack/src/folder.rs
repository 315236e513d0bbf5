//! Folders and files that only their owner can read.

use std::fs::{DirBuilder, File};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rand::distr::{Alphanumeric, SampleString};

/// Creates `dir` if it is missing, and returns its absolute path.
pub fn create(dir: &Path) -> Result<PathBuf> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .and_then(|()| dir.canonicalize())
        .with_context(|| format!("cannot create the folder {}", dir.display()))
}

/// Opens a file for reading and appending, and creates it if it is missing.
pub(crate) fn open(path: &Path) -> Result<File> {
    File::options()
        .read(true)
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
        .with_context(|| format!("cannot open {}", path.display()))
}

/// The secret in the file at `path`. The first call makes it with `generate`, and saves it with mode 0600.
pub fn kept_secret(path: &Path, generate: impl FnOnce() -> String) -> Result<String> {
    if let Some(dir) = path.parent() {
        create(dir)?;
    }
    let mut file = open(path)?;
    // Two first starts at once must agree on the secret.
    file.lock()?;
    let mut secret = String::new();
    file.read_to_string(&mut secret)?;
    if secret.is_empty() {
        secret = generate();
        file.write_all(secret.as_bytes())?;
        file.sync_all()?;
    }
    Ok(secret.trim().to_owned())
}

/// Forty letters and digits, which need no escaping in a URL or a configuration file.
pub fn random_password() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 40)
}
