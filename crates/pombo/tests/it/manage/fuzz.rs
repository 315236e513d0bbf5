//! Runs Schemathesis with the settings in `tests/fuzz`. `make fuzz` installs it.
//!
//! The URLs that it makes up are never called: no worker runs, and the address rules are the default ones.

use std::env;

use pombo_testkit::ADMIN_KEY;
use serde_json::json;
use tokio::process::Command;

use super::ACME;
use crate::support::{deployment, event, text};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz");

#[tokio::test]
#[ignore = "needs Schemathesis: run `make fuzz`"]
async fn no_generated_request_gets_a_reply_that_breaks_the_document() {
    let deployment =
        deployment().await.with(|all| all.without("POMBO_ALLOW_HTTP").without("POMBO_ALLOW_NETWORKS"));
    let (management, ingest) = (deployment.start("api").await, deployment.start("ingest").await);

    // Made-up ids only ever meet a 404, so the settings name these.
    let api = management.api();
    api.put("/v1/event-types/order.paid", json!({"example": {"data": {"total": 197}}})).await.expect(200);
    api.put(&format!("{ACME}/endpoints/erp"), json!({"url": "https://erp.invalid/hook"})).await.expect(201);
    ingest.api().send(event("e1")).await;
    let delivery = api.list(&format!("{ACME}/deliveries")).await.remove(0);

    let options = env::var("SCHEMATHESIS_OPTIONS").unwrap_or_default();
    let scratch = tempfile::tempdir().unwrap();
    let mut verdicts = Vec::new();
    for (process, selection) in [(&ingest, "--include-tag"), (&management, "--exclude-tag")] {
        let status = Command::new(format!("{FOLDER}/venv/bin/schemathesis"))
            .args(["--config-file", &format!("{FOLDER}/schemathesis.toml"), "run"])
            .args([&format!("{}/openapi.json", process.url()), selection, "Publishing"])
            .args(options.split_whitespace())
            .envs([("ADMIN_KEY", ADMIN_KEY), ("DELIVERY", text(&delivery["id"])), ("no_proxy", "*")])
            .current_dir(&scratch)
            .kill_on_drop(true)
            .status()
            .await;
        verdicts.push(status.unwrap().success());
    }
    assert_eq!(verdicts, [true, true]);
}
