//! Evicts one server's files from the page cache, and leaves the rest of the machine's there. Only Linux can, so
//! elsewhere the cache stays warm.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};
use pombo_devstack::Minio;

pub const CAN_EVICT: bool = cfg!(target_os = "linux");

/// Postgres works in its data folder.
pub fn evict_postgres(pid: u32) -> Result<()> {
    evict_folder(format!("/proc/{pid}/cwd/base").as_ref()).context("cannot evict the files of Postgres")
}

/// MinIO's last argument is its data folder.
pub fn evict_minio(pid: u32) -> Result<()> {
    let arguments = fs::read_to_string(format!("/proc/{pid}/cmdline"))?;
    let data = arguments.split_terminator('\0').next_back().context("MinIO has exited")?;
    evict_folder(&Path::new(data).join(Minio::BUCKET)).context("cannot evict the files of MinIO")
}

fn evict_folder(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let evicted = if path.is_dir() { evict_folder(&path) } else { File::open(path).and_then(evict_file) };
        match evicted {
            // The server is running, and may have removed the file.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            other => other?,
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn evict_file(file: File) -> io::Result<()> {
    use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};

    Ok(posix_fadvise(file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?)
}

#[cfg(not(target_os = "linux"))]
fn evict_file(_: File) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
