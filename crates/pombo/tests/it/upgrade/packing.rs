//! What release 0.1.0 stored as text is packed like any other event, and can be erased before and after that.

use std::fs;
use std::time::Duration;

use pombo_testkit::{Receiver, Request, Tunnel, until};
use serde_json::json;

use super::fixture::{self, Shown, data, file};
use super::{assert_log_reads_as_before, id_of, restore_database};
use crate::packs::{Opened, erase, wait_until_scrubbed};
use crate::support::{BINARY, count, store};

/// Gives some events the columns that the recording leaves empty, and leaves an erasure unfinished, as 0.1.0 would have.
const PERSONAL_DATA: &str = r#"
    UPDATE events SET subjects = ARRAY['person-' || id], ordering_key = 'key-' || id,
                      context = convert_to(format('{"of": "context-%s"}', id), 'UTF8')
    WHERE id IN ('outage-1', 'outage-2', 'outage-3', 'outage-4');
    UPDATE attempts SET response = convert_to('response-' || id, 'UTF8')
    FROM events e WHERE e.stamp = attempts.stamp AND context IS NOT NULL;
    INSERT INTO erasures (tenant, subject, first, last) SELECT 'acme', 'person-outage-3', 0, max(stamp) FROM events"#;

#[tokio::test(flavor = "multi_thread")]
async fn what_release_0_1_0_stored_gets_packed_and_is_erasable_before_and_after() {
    let shown: Shown = serde_json::from_slice(&fs::read(file("shown.json")).unwrap()).unwrap();
    let receiver = Receiver::start().await;
    let tunnel = Tunnel::to(&receiver).await;
    let deployment = fixture::deployment(BINARY.as_ref(), &tunnel).await;
    restore_database(&deployment, &shown.at).await;
    let sql = deployment.sql().await;
    sql.batch_execute(PERSONAL_DATA).await.unwrap();
    let management = deployment.start("api").await;
    let api = management.api();
    let assert_no_trace = async |id: &str| {
        let opened = Opened::read(&deployment, None).await;
        for trace in ["person", "key", "context", "response"].map(|part| format!("{part}-{id}")) {
            assert_eq!(deployment.tables_holding(&trace).await, [""; 0], "{trace}");
            assert!(!opened.holds(&trace), "{trace}");
        }
        assert!(!opened.holds(&data(id)) && opened.holds(&data("outage-4")));
    };
    let loose = api.get("/v1/tenants/acme/events/outage-4").await;
    assert_eq!(loose.expect(200)["subjects"], json!(["person-outage-4"]));

    assert_eq!(erase(&api, json!({"subject": "person-outage-1"})).await["erased"], 1);
    // A worker would also send what is waiting, and so change the log.
    let store = store(&deployment);
    store.load_keys().await.unwrap();
    for mut events in store.packable_events(Duration::ZERO).await.unwrap() {
        while store.pack_some(&mut events, Duration::ZERO).await.unwrap() {}
    }

    assert_eq!(count(&sql, "SELECT count(*) FROM events").await, 0);
    assert_log_reads_as_before(&api, &shown).await;
    assert_eq!(api.get("/v1/tenants/acme/events/outage-4").await.text, loose.text);
    assert_eq!(deployment.tables_showing("context-outage-4").await, [""; 0]);
    assert_eq!(erase(&api, json!({"subject": "person-outage-2"})).await["erased"], 1);
    let _worker = deployment.start("worker").await;
    wait_until_scrubbed(&deployment).await;
    for id in ["outage-1", "outage-2", "outage-3"] {
        assert_no_trace(id).await;
    }
    let is_whole = |request: &Request| id_of(request) == "busy" && request.body.contains(&data("busy"));
    until("a delivery that 0.1.0 held", async || receiver.requests().iter().any(is_whole)).await;
}
