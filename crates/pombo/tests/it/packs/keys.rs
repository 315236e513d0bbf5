//! Replacing the encryption key when events are stored.

use pombo_core::keyring::key_of;
use pombo_testkit::ENCRYPTION_KEY as OLD_KEY;
use serde_json::json;

use super::{about, data_of, erase, pack_all, scene_with};
use crate::support::Scene;
use crate::traffic::send_batch;

const NEW_KEY: &str = "YW5vdGhlciBrZXkgdGhhdCBvbmx5IHRlc3RzIHVzZS4=";

#[tokio::test]
async fn replacing_the_key_rewrites_no_event_and_no_pack_and_all_still_open() {
    let Scene { api, deployment, pombo, .. } = scene_with(None).await;
    let sql = deployment.sql().await;
    send_batch(&api, [about("ana-souza", "ana"), about("bia-lima", "packed")]).await;
    pack_all(&deployment).await;
    api.send(about("caio-reis", "loose")).await;
    pombo.stop().await;
    let rows = async || {
        let rows = "SELECT ARRAY(SELECT xmin::text || e FROM events e UNION ALL SELECT xmin::text || p FROM packs p)";
        sql.query_one(rows, &[]).await.unwrap().get::<_, Vec<String>>(0)
    };
    let before = rows().await;

    let deployment = deployment.with(|all| all.env("POMBO_ENCRYPTION_KEY", NEW_KEY));
    let exit = deployment.launch("rotate-key").env("POMBO_PREVIOUS_ENCRYPTION_KEYS", OLD_KEY).run().await;

    assert!(exit.status.success(), "{exit:?}");
    assert_eq!(rows().await, before);
    sql.batch_execute("UPDATE data_keys SET used_from = now()").await.unwrap();
    let pombo = deployment.start("serve").await;
    let api = pombo.api();
    api.send(about("ana-souza", "new")).await;
    let sealed = sql.query("SELECT data FROM events ORDER BY stamp", &[]).await.unwrap();
    assert_ne!(key_of(sealed[0].get(0)), key_of(sealed[1].get(0)));
    assert_eq!(api.send(about("bia-lima", "packed")).await["duplicate"], true);
    assert_eq!(erase(&api, json!({"subject": "ana-souza"})).await["erased"], 2);
    assert_eq!([data_of(&api, "packed").await, data_of(&api, "loose").await], ["bia-lima", "caio-reis"]);
}
