//! Times what a support desk does: import, search, find an id, retract, and delete a tenant.
//!
//! One tenant has as many orders as 5,000 others have together. The fleet is paused, so every delivery still waits.

use std::fmt::{self, Display};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use pombo_testkit::{ADMIN_KEY, Api, Bucket, Deployment, Servers};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::time::sleep;

use super::orders;
use super::stamp::Stamp;
use crate::{progress, table};

const TENANTS: u64 = 5000;
const BATCH: u64 = 1000;
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Options {
    /// The large tenant's events
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(BATCH..))]
    events: u64,
    /// Keeps packs in a MinIO
    #[arg(long)]
    bucket: bool,
}

pub struct Report(Vec<(String, Duration)>);

struct Desk {
    api: Api,
    times: Vec<(String, Duration)>,
    progress: ProgressBar,
}

pub async fn run(binary: &Path, options: &Options) -> Result<Report> {
    let servers = Servers::start().await;
    let bucket = if options.bucket { Some(Bucket::start().await) } else { None };
    let mut deployment = Deployment::on(binary, &servers.database_url(), &servers.amqp_url()).await;
    deployment =
        deployment.with(|all| bucket.iter().fold(all.without("POMBO_THREADS"), |all, it| it.configure(all)));
    let pombo = deployment.start("serve").await;
    let mut desk = Desk { api: pombo.api(), times: Vec::new(), progress: progress::bar(15) };
    desk.api.post("/v1/pause", json!({})).await.expect(200);

    for (name, tenants) in [("import 5,000 tenants' endpoints", TENANTS), ("import 1,000 for each of 5", 5)] {
        desk.time(name, async |_| import(binary, &pombo.url(), tenants).await).await?;
    }
    desk.progress.set_message("sending events");
    let large =
        |number| format!(r#""tenant":"t5000-0","type":"order.paid","id":"{}""#, orders::event_id(number));
    let own_id = send(&desk.api, options.events, large).await?;
    let spread = |number| format!(r#""tenant":"t5000-{}","type":"order.sent""#, number % TENANTS);
    send(&desk.api, options.events, spread).await?;
    let last = desk.api.send(json!({"tenant": "with-no-endpoint", "type": "order.paid", "data": 1})).await;
    let ids = [own_id, last["id"].as_str().context("an event has no id")?.to_owned()];

    desk.search("loose", &ids).await?;
    desk.progress.set_message("packing");
    let packer = deployment.launch("worker").env("POMBO_PACK_AFTER", "1s").start().await;
    let sql = deployment.sql().await;
    while sql.query_one("SELECT EXISTS (SELECT FROM events)", &[]).await?.get(0) {
        sleep(20 * POLL).await;
    }
    packer.stop().await;
    desk.search("packed", &ids).await?;
    desk.retract("one tenant's", json!({"tenant": "t5000-0", "type": "order.paid"}), options.events).await?;
    desk.retract("5,000 tenants'", json!({"type": "order.sent"}), options.events).await?;
    desk.time("delete the large tenant", async |api| {
        api.delete("/v1/tenants/t5000-0").await.expect(202);
        while api.list("/v1/tenants/t5000-0/audit").await.len() < 2 {
            sleep(POLL).await;
        }
        Ok(())
    })
    .await?;
    Ok(Report(desk.times))
}

impl Desk {
    async fn time(&mut self, name: &str, call: impl AsyncFnOnce(&Api) -> Result<()>) -> Result<()> {
        self.progress.set_message(name.to_owned());
        let start = Instant::now();
        call(&self.api).await.with_context(|| format!("could not {name}"))?;
        self.times.push((name.to_owned(), start.elapsed()));
        self.progress.inc(1);
        Ok(())
    }

    /// The first of `ids` is that of the large tenant's oldest event, and the second one that Pombo made.
    async fn search(&mut self, state: &str, ids: &[String; 2]) -> Result<()> {
        let part_of_id = &ids[0][4..23];
        for (what, text, hits) in
            [("a name that none has", "Conceição%20Nunes", 0), ("part of the oldest id", part_of_id, 1)]
        {
            self.time(&format!("search {state} events for {what}"), async |api| {
                let found = api.list(&format!("/v1/tenants/t5000-0/events?q={text}")).await;
                ensure!(found.len() == hits, "it found {}", found.len());
                Ok(())
            })
            .await?;
        }
        for (whose, id) in ["the publisher's", "Pombo's"].into_iter().zip(ids) {
            self.time(&format!("find {whose} id among all {state} events"), async |api| {
                ensure!(api.list(&format!("/v1/search?q={id}")).await.len() == 1, "it was not found");
                Ok(())
            })
            .await?;
        }
        Ok(())
    }

    async fn retract(&mut self, whose: &str, mut which: Value, events: u64) -> Result<()> {
        which["since"] = "2020-01-01T00:00:00Z".into();
        which["dry_run"] = true.into();
        self.time(&format!("count {whose} events to retract"), async |api| {
            let estimate = api.post("/v1/retractions", which.clone()).await.expect(200);
            ensure!(estimate["events"] == events / BATCH * BATCH, "it gave {estimate}");
            Ok(())
        })
        .await?;
        which["dry_run"] = false.into();
        self.time(&format!("retract {whose} events"), async |api| {
            let mut retraction = api.post("/v1/retractions", which).await.expect(202);
            let path = format!("/v1/retractions/{}", retraction["id"].as_str().unwrap_or_default());
            while retraction["status"] != "done" {
                sleep(POLL).await;
                retraction = api.get(&path).await.expect(200);
            }
            ensure!(retraction["deliveries"] == events / BATCH * BATCH, "it gave {retraction}");
            Ok(())
        })
        .await
    }
}

/// Imports 5,000 endpoints with their secrets, of this many tenants.
async fn import(binary: &Path, url: &str, tenants: u64) -> Result<()> {
    let mut csv = String::from("tenant,url,secret\n");
    for number in 0..TENANTS {
        csv += &format!("t{tenants}-{},http://127.0.0.1:1/{number},whsec_{number:032}\n", number % tenants);
    }
    let mut file = tempfile::Builder::new().suffix(".csv").tempfile()?;
    file.write_all(csv.as_bytes())?;
    let output = Command::new(binary)
        .arg("import")
        .arg(file.path())
        .args(["--url", url, "--key", ADMIN_KEY])
        .output()
        .await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Ok(())
}

/// Sends orders of 1 KiB, whose other fields `envelope` gives. Returns the first one's id.
async fn send(api: &Api, events: u64, envelope: impl Fn(u64) -> String) -> Result<String> {
    let mut first_id = None;
    for batch in 0..events / BATCH {
        let mut body = br#"{"events":["#.to_vec();
        for number in batch * BATCH..(batch + 1) * BATCH {
            write!(body, r#"{}{{{},"data":"#, if number % BATCH == 0 { "" } else { "," }, envelope(number))?;
            orders::write(&mut body, Stamp { number, sent: Default::default() }, 1024)?;
            body.push(b'}');
        }
        body.extend(b"]}");
        let accepted = api.post_raw("/v1/events/batch", body).await.expect(202);
        first_id = first_id.or(accepted["results"][0]["id"].as_str().map(str::to_owned));
    }
    first_id.context("no event was sent")
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |(name, time): &(String, Duration)| vec![name.clone(), time.as_millis().to_string()];
        table::write(f, &["To", "ms"], self.0.iter().map(row))
    }
}
