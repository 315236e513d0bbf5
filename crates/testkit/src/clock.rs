//! A wrong clock for one process, by libfaketime.
//!
//! The library is loaded directly. The `faketime` program would fork, and signals would then miss the process.

use std::ffi::OsString;
use std::path::PathBuf;

/// The variables that put a process's time of day off by `seconds`.
pub(crate) fn variables(seconds: i64) -> [(&'static str, OsString); 4] {
    let preload = if cfg!(target_os = "macos") { "DYLD_INSERT_LIBRARIES" } else { "LD_PRELOAD" };
    [
        (preload, library().into()),
        ("DYLD_FORCE_FLAT_NAMESPACE", "1".into()),
        ("FAKETIME", format!("{seconds:+}").into()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
    ]
}

fn library() -> PathBuf {
    let debian = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let file = if cfg!(target_os = "macos") { "libfaketime.1.dylib" } else { "libfaketimeMT.so.1" };
    [&debian, "/usr/lib", "/usr/local/lib", "/opt/homebrew/lib", "/home/linuxbrew/.linuxbrew/lib"]
        .map(|folder| PathBuf::from_iter([folder, "faketime", file]))
        .into_iter()
        .find(|path| path.is_file())
        .expect("libfaketime is missing; `scripts/install test-tools` installs it")
}
