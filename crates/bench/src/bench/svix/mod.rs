//! Runs a scenario's load on Svix, which gets a new Postgres and a new Redis each time.

mod daemon;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use pombo_devstack::{Postgres, free_port, random_password};
use pombo_testkit::{Api, Authority};
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use super::load::{Envelope, Target};
use super::reading::{Meters, Part, Reading};
use super::scenario::Scenario;
use super::traffic::{Sender, Traffic};
use daemon::{Daemon, output_of};

const REDIS: &str = "redis-server";
const SETTINGS: [(&str, &str); 5] = [
    ("SVIX_QUEUE_TYPE", "redis"),
    ("SVIX_CACHE_TYPE", "memory"),
    ("SVIX_DB_POOL_MAX_SIZE", "20"),
    ("SVIX_WHITELIST_SUBNETS", "[127.0.0.0/8]"),
    ("RUST_LOG", "error"),
];

pub struct Svix {
    binary: PathBuf,
}

impl Svix {
    /// Fails now, and not after Pombo's first scenario, if a program is missing.
    pub async fn at(binary: &Path) -> Result<Self> {
        let binary = binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?;
        output_of(Command::new(&binary).arg("--version")).await?;
        output_of(Command::new(REDIS).arg("--version")).await.context("Svix needs Redis on PATH")?;
        Ok(Self { binary })
    }

    pub async fn measure(&self, scenario: Scenario, progress: &ProgressBar) -> Result<Reading> {
        progress.set_message("starting the servers");
        let svix = Installation::start(&self.binary).await?;
        let reading = svix.measure(scenario, progress).await;
        svix.stop().await?;
        reading
    }
}

// Fields drop in this order, so Svix ends before its servers, and they before their folder.
struct Installation {
    api: Api,
    target: Target,
    svix: Daemon,
    redis: Daemon,
    postgres: Postgres,
    _dir: TempDir,
}

impl Installation {
    async fn start(binary: &Path) -> Result<Self> {
        let dir = TempDir::with_prefix("pombo-svix-")?;
        let postgres = Postgres::start(&dir.path().join("postgres")).await?;
        let redis_port = free_port()?;
        let mut redis = Command::new(REDIS);
        redis.current_dir(&dir).args(["--bind", "127.0.0.1", "--port", &redis_port.to_string()]);
        let redis = Daemon::start(&mut redis, redis_port).await?;

        let port = free_port()?;
        let authority = format!("127.0.0.1:{port}");
        let secret = random_password();
        let command = || {
            let mut command = Command::new(binary);
            command
                .current_dir(&dir)
                .env_clear()
                .envs(SETTINGS)
                .env("SVIX_LISTEN_ADDRESS", &authority)
                .env("SVIX_DB_DSN", postgres.url())
                .env("SVIX_REDIS_DSN", format!("redis://127.0.0.1:{redis_port}"))
                .env("SVIX_JWT_SECRET", &secret);
            command
        };
        // Unlike `--run-migrations`, this leaves no index to be built during the load.
        output_of(command().arg("migrate")).await?;
        let printed = output_of(command().args(["jwt", "generate"])).await?;
        let token = printed.split_whitespace().last().context("Svix printed no token")?;
        let svix = Daemon::start(&mut command(), port).await?;
        Ok(Self {
            api: Api::new(&format!("http://{authority}"), token),
            target: Target::Http { authority, token: token.into() },
            svix,
            redis,
            postgres,
            _dir: dir,
        })
    }

    async fn measure(&self, scenario: Scenario, progress: &ProgressBar) -> Result<Reading> {
        let traffic = Traffic::prepare(self, "bench", scenario, progress).await?;
        traffic.warm_up().await?;
        let meters = Meters::start([
            (Part::Svix, Vec::from_iter(self.svix.pid())),
            (Part::Postgres, Vec::from_iter(self.postgres.pid())),
            (Part::Redis, Vec::from_iter(self.redis.pid())),
        ]);
        traffic.run().await?;
        Ok(Reading { tally: traffic.finish().await, usage: meters.read() })
    }

    /// Waits until the servers are gone, so that they take nothing from the next scenario.
    async fn stop(mut self) -> Result<()> {
        self.svix.kill().await?;
        self.redis.kill().await?;
        self.postgres.kill().await;
        Ok(())
    }
}

impl Sender for Installation {
    fn target(&self, _: &Scenario) -> Target {
        self.target.clone()
    }

    fn authority(&self) -> Option<&Authority> {
        None
    }

    async fn create_tenant(&self, name: &str, urls: Vec<String>, _: &Scenario) -> Result<Envelope> {
        create_application(&self.api, name, urls).await
    }
}

/// Through Svix's API, of either sender.
pub async fn create_application(api: &Api, name: &str, urls: Vec<String>) -> Result<Envelope> {
    api.post("/api/v1/app", json!({"name": name, "uid": name})).await.expect(201);
    for url in urls {
        api.post(&format!("/api/v1/app/{name}/endpoint"), json!({"url": url})).await.expect(201);
    }
    Ok(Envelope {
        // Spares the sender from echoing each payload, which Pombo's own API does not do either.
        path: format!("/api/v1/app/{name}/msg?with_content=false").parse()?,
        opening: r#"{"payload":"#.into(),
        type_field: "eventType",
        signer: None,
    })
}
