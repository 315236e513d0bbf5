//! Records the fixture from a binary of release 0.1.0: `make record-upgrade RELEASED=path/to/pombo`.
//!
//! Each endpoint is named for the state that its deliveries are left in, and takes the event type of that name.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use jiff::{SignedDuration, Timestamp};
use pombo_testkit::{Amqp, Api, Deployment, Receiver, Reply, Servers, Tunnel, until};
use serde_json::{Value, json};

use super::broker::{Contents, declare_exchange};
use super::fixture::{self, Shown, event, file, publish, publish_ordered, publish_to_source};
use crate::support::{delivery_path, merged, text};

/// How many outages in a row open a circuit.
const BREAKER_STREAK: usize = 20;

#[tokio::test]
#[ignore = "rewrites the fixture, and needs a binary of release 0.1.0"]
async fn record_the_fixture() {
    let binary = fs::canonicalize(env::var_os("RELEASED").expect("RELEASED must name the binary")).unwrap();
    let receiver = Receiver::start().await;
    receiver.answer(|request| match request.target.trim_start_matches('/') {
        "leased" | "limited" | "ordered" => Reply::hang(),
        "exhausted" | "replayed" | "circuit" | "retrying" => Reply::status(500).body("não deu"),
        "disabled" => Reply::status(410),
        "retry-after" => Reply::status(429).header("Retry-After", "3600"),
        _ => Reply::status(200).body("thanks"),
    });
    let tunnel = Tunnel::to(&receiver).await;
    let deployment = fixture::deployment(&binary, &tunnel).await.with(|all| {
        all.without("POMBO_THREADS").env("POMBO_RETENTION", "3650d").env("POMBO_ENDPOINT_MAX_IN_FLIGHT", "2")
    });
    let amqp = deployment.amqp().await;
    declare_exchange(&amqp, amqp.name("shop").as_str()).await;
    let management = deployment.start("api").await;
    let (ingest, worker) = tokio::join!(deployment.start("ingest"), deployment.start("worker"));
    let old = Release { api: management.api(), intake: ingest.api(), amqp };
    let mut broker = Contents::list(&deployment).await;

    let secrets = old.create_endpoints().await;
    old.end_deliveries().await;
    let replay = old.start_replay().await;
    old.reject_messages().await;
    old.hold_deliveries().await;
    old.lease_deliveries().await;
    let sql = deployment.sql().await;
    let leases = "SELECT FROM waiting WHERE place = 'leased'";
    until("two leases", async || sql.query(leases, &[]).await.unwrap().len() == 2).await;
    old.send("retrying", "retrying", "").await;
    old.wait_for("retrying", "retrying").await;
    until("the retry to be queued", async || old.amqp.depth("retry.8s").await > 0).await;
    drop(worker);
    // At once, before the delay has passed.
    broker.take_messages(&old.amqp, |queue| queue.ends_with(".retry.8s")).await;
    old.queue_jobs().await;
    ingest.stop().await;
    old.fill_intake().await;

    let forget_filler = "DELETE FROM waiting WHERE stamp IN (SELECT stamp FROM events WHERE type = 'filler');
                         DELETE FROM events WHERE type = 'filler'";
    sql.batch_execute(forget_filler).await.unwrap();
    let key = old.api.post("/v1/keys", json!({"name": "shop", "role": "publisher"})).await.expect(201);
    let shown = Shown {
        at: sql.query_one("SELECT now()::text", &[]).await.unwrap().get(0),
        publisher_key: text(&key["key"]).into(),
        secrets,
        deliveries: old.deliveries().await,
        replay: old.api.get(&format!("/v1/replays/{replay}")).await.expect(200),
        rejected: old.api.list("/v1/rejected").await,
    };
    management.stop().await;
    broker.take_messages(&old.amqp, |_| true).await;
    broker.queues.iter_mut().for_each(|queue| queue.messages.retain(|message| !message.holds("filler")));
    for (queue, event) in [("deliver", "live"), ("deliver.bulk", "bulk"), ("retry.8s", "acme")] {
        let queue = broker.queues.iter().find(|found| found.name == old.amqp.name(queue).as_str()).unwrap();
        assert!(queue.messages.iter().any(|job| job.holds(event)), "{} lacks its job; try again", queue.name);
    }

    broker.save(&deployment);
    fs::write(file("shown.json"), serde_json::to_string_pretty(&shown).unwrap() + "\n").unwrap();
    fs::write(file("database.sql"), dump(&deployment).await).unwrap();
}

struct Release {
    api: Api,
    intake: Api,
    amqp: Amqp,
}

impl Release {
    /// Returns their secrets.
    async fn create_endpoints(&self) -> BTreeMap<String, String> {
        let plain = ["delivered", "bulk", "retrying", "leased", "scheduled", "disabled", "retry-after"];
        let special = [
            // Later releases refuse this filter when it is saved, since its path cannot start in the body.
            (
                "live",
                json!({"headers": {"X-Token": "a sealed credential"}, "filter": {"total": {"$exists": false}}}),
            ),
            ("paused", json!({"paused": true})),
            ("limited", json!({"max_in_flight": 1})),
            ("ordered", json!({"ordered": true, "event_types": ["order.placed"]})),
            ("exhausted", json!({"profile": "once"})),
            ("circuit", json!({"profile": "once"})),
            ("replayed", json!({"profile": "once", "rate_limit": 2})),
            ("requeued", json!({"event_types": ["order.refunded", "order.returned"]})),
            ("filler-1", json!({"event_types": ["filler"]})),
            ("filler-2", json!({"event_types": ["filler"]})),
        ];
        let mut secrets = BTreeMap::new();
        for (name, fields) in plain.map(|name| (name, json!({}))).into_iter().chain(special) {
            let usual = json!({"url": format!("http://127.0.0.1:9/{name}"), "event_types": [name], "profile": "patient"});
            let path = format!("/v1/tenants/acme/endpoints/{name}");
            let endpoint = self.api.put(&path, merged(usual, fields)).await.expect(201);
            secrets.insert(name.into(), text(&endpoint["secret"]).into());
        }
        secrets
    }

    async fn end_deliveries(&self) {
        for id in ["delivered", "resent", "erased"] {
            self.send("delivered", id, "").await;
            self.wait_for(id, "delivered").await;
        }
        self.api.post("/v1/tenants/acme/erasures", json!({"event": "erased"})).await.expect(202);
        self.send("exhausted", "exhausted", "").await;
        self.wait_for("exhausted", "exhausted").await;
        self.send("paused", "canceled", "").await;
        self.act_on(&self.wait_for("canceled", "paused").await, "cancel").await;
    }

    /// The endpoint is paused, so the replay stops after its first window of two.
    async fn start_replay(&self) -> String {
        for id in (1..=4).map(|number| format!("replayed-{number}")) {
            self.send("replayed", &id, "").await;
            self.wait_for(&id, "exhausted").await;
        }
        let endpoint = "/v1/tenants/acme/endpoints/replayed";
        self.api.patch(endpoint, json!({"paused": true})).await.expect(200);
        let replay = self.api.post(&format!("{endpoint}/replay"), json!({})).await.expect(202);
        self.wait_for("replayed-2", "paused").await;
        text(&replay["id"]).into()
    }

    async fn reject_messages(&self) {
        for name in ["order.refunded", "order.returned"] {
            let refusing = json!({"schema": {"required": ["absent"]}});
            assert!(self.api.put(&format!("/v1/event-types/{name}"), refusing).await.status < 300);
        }
        self.amqp.publish("order.placed", b"not JSON, nor UTF-8: \xff").await;
        publish(&self.amqp, "order.refunded", "rejected").await;
        publish(&self.amqp, "order.returned", "requeued").await;
        publish_to_source(&self.amqp, "order.refunded", "rejected-source").await;
        until("four rejected messages", async || self.amqp.depth("rejected").await == 4).await;
    }

    async fn hold_deliveries(&self) {
        self.send("paused", "paused", "").await;
        self.wait_for("paused", "paused").await;
        let tomorrow = Timestamp::now() + SignedDuration::from_hours(24);
        let later = format!(r#","deliver_at":"{tomorrow}""#);
        self.send("scheduled", "scheduled", &later).await;
        for name in ["disabled", "retry-after"] {
            self.send(name, name, "").await;
        }
        self.wait_for("disabled", "disabled").await;
        self.wait_for("retry-after", "retry_after").await;
        // A circuit opens only for the sake of other deliveries that wait.
        self.send("circuit", "outage-later", &later).await;
        for id in (1..=BREAKER_STREAK).map(|number| format!("outage-{number}")) {
            self.send("circuit", &id, "").await;
            self.wait_for(&id, "exhausted").await;
        }
        self.send("circuit", "circuit", "").await;
        self.wait_for("circuit", "circuit_open").await;
        self.act_on(&self.wait_for("outage-later", "scheduled").await, "cancel").await;
    }

    /// These receivers hang. Each is left with requests in flight, and with a delivery held behind them.
    async fn lease_deliveries(&self) {
        for id in ["leased-1", "leased-2", "busy"] {
            self.send("leased", id, "").await;
        }
        self.send("limited", "paced", "").await;
        self.wait_for("paced", "pending").await;
        self.send("limited", "limited", "").await;
        publish_ordered(&self.amqp, 1..=2).await;
        for (id, state) in
            [("busy", "busy"), ("limited", "limited"), ("source-1", "pending"), ("source-2", "ordered")]
        {
            self.wait_for(id, state).await;
        }
    }

    /// With no worker running.
    async fn queue_jobs(&self) {
        self.send("live", "live", "").await;
        self.act_on(&self.wait_for("resent", "delivered").await, "resend").await;
        self.api.post("/v1/tenants/acme/endpoints/paused/test", json!({"type": "paused"})).await.expect(202);
        // Only a burst sends a tenant to the bulk queue. The burst itself is left out of the fixture.
        let filler = vec![json!({"tenant": "acme", "type": "filler", "data": 0}); 1000];
        let queued = async || self.amqp.depth("deliver.bulk").await;
        let before = queued().await;
        self.intake.post("/v1/events/batch", json!({"events": filler})).await.expect(202);
        until("the burst to be queued", async || queued().await > before).await;
        self.send("bulk", "bulk", "").await;
    }

    /// With no ingest running.
    async fn fill_intake(&self) {
        publish_ordered(&self.amqp, 3..=5).await;
        self.api.delete("/v1/event-types/order.returned").await.expect(204);
        let rejected = self.api.list("/v1/rejected").await;
        let message = rejected.iter().find(|message| message["message_id"] == "requeued").unwrap();
        self.api.post("/v1/rejected/requeue", json!({"ids": [message["id"]]})).await.expect(202);
    }

    /// All but those of the outages, which would only add bulk.
    async fn deliveries(&self) -> Vec<Value> {
        let mut deliveries = Vec::new();
        for delivery in self.api.list("/v1/tenants/acme/deliveries").await {
            if !text(&delivery["event_id"]).starts_with("outage-") {
                deliveries.push(self.api.get(&delivery_path(&delivery)).await.expect(200));
            }
        }
        deliveries
    }

    async fn send(&self, event_type: &str, id: &str, more: &str) {
        self.intake.post_raw("/v1/events", event(event_type, id, more)).await.expect(202);
    }

    /// `state` is a status, or the reason for being held.
    async fn wait_for(&self, event: &str, state: &str) -> Value {
        let is_reached = |delivery: &Value| delivery["status"] == state || delivery["reason"] == state;
        self.api.wait_for_delivery("acme", event, is_reached).await
    }

    async fn act_on(&self, delivery: &Value, action: &str) {
        self.api.post(&format!("{}/{action}", delivery_path(delivery)), json!({})).await.expect(202);
    }
}

/// Plain SQL, without the comments and the lines that only `psql` understands.
async fn dump(deployment: &Deployment) -> String {
    let mut dump = Command::new(Servers::shared().await.postgres.program("pg_dump").unwrap());
    dump.args(["--no-owner", "--no-toast-compression", "--rows-per-insert=1000", &deployment.database_url]);
    let output = dump.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    let statements =
        lines.filter(|line| !(line.is_empty() || line.starts_with("--") || line.starts_with('\\')));
    statements.flat_map(|line| [line, "\n"]).collect()
}
