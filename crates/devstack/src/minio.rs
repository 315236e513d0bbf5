//! A private MinIO, as the S3-compatible bucket of the tests.

use std::path::Path;

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::server::Server;
use crate::{folder, free_port, kept_secret, locate, random_password};

/// Dropping a `Minio` kills the server without waiting.
pub struct Minio {
    port: u16,
    secret_key: String,
    server: Server,
}

impl Minio {
    pub const BUCKET: &str = "pombo";
    pub const ACCESS_KEY: &str = "pombo";
    pub const REGION: &str = "us-east-1";

    /// Starts the server on the data in `dir`, with one bucket, and waits until it answers. The program `minio` is on
    /// `PATH`, or else in the folder `installed`.
    pub async fn start(dir: &Path, installed: &Path) -> Result<Self> {
        let program = locate::minio(installed)?.join("minio");
        let dir = folder::create(dir)?;
        let data = dir.join("data");
        // On a single drive, each folder is a bucket.
        folder::create(&data.join(Self::BUCKET))?;
        let secret_key = kept_secret(&dir.join("password"), random_password)?;
        let port = free_port()?;

        let mut command = Server::command(&program, Signal::SIGKILL);
        command
            .args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}")])
            .arg("--certs-dir")
            .arg(dir.join("certs"))
            .arg(data)
            .env_clear()
            .env("HOME", &dir)
            .env("MINIO_ROOT_USER", Self::ACCESS_KEY)
            .env("MINIO_ROOT_PASSWORD", &secret_key)
            .env("MINIO_BROWSER", "off")
            .env("MINIO_UPDATE", "off")
            .env("MINIO_CALLHOME_ENABLE", "off");
        let server = Server::spawn(command, dir.join("log"), |_| is_ready(port)).await;
        Ok(Self { port, secret_key, server: server.context("MinIO did not start")? })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn secret_key(&self) -> &str {
        &self.secret_key
    }

    pub fn pid(&self) -> u32 {
        self.server.pid()
    }
}

/// MinIO listens before it has opened its drive, and this probe fails until then.
async fn is_ready(port: u16) -> bool {
    let probe = async {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).await?;
        stream.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n").await?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer).await.map(|_| answer)
    };
    probe.await.is_ok_and(|answer| answer.starts_with("HTTP/1.0 200"))
}
