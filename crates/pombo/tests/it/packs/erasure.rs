//! Erasure and retention, judged by decrypting every pack and every object.

use pombo_testkit::{Bucket, until};
use serde_json::json;

use super::{
    Opened, about, data_of, deployment_with, erase, named_objects, pack_all, scene_with, wait_until_scrubbed,
};
use crate::support::{Scene, count, delivery_path, event, merged};
use crate::traffic::{numbered, send_batch};

/// More than one batch of an erasure.
const CROWD: usize = 520;

async fn assert_erasure_takes_the_bytes_and_spares_the_neighbours(bucket: Option<&Bucket>) {
    let scene = scene_with(bucket).await;
    let Scene { api, deployment, .. } = &scene;
    let sql = deployment.sql().await;
    scene.endpoint(json!({"paused": true, "event_types": ["order.paid"]})).await;
    let people = [("ana-souza", "first"), ("bia-lima", "bia"), ("caio-reis", "caio"), ("davi-melo", "davi")];
    send_batch(api, people.map(|(person, id)| about(person, id))).await;
    let in_crowd = |number| merged(numbered(number), json!({"type": "other", "data": "one-of-the-crowd"}));
    send_batch(api, (0..CROWD).map(in_crowd)).await;
    api.send(merged(about("ana-souza", "last"), json!({"subjects": ["eva-dias", "ana-souza"]}))).await;
    api.send(merged(about("stranger", "first"), json!({"tenant": "other", "subjects": ["ana-souza"]}))).await;
    erase(api, json!({"event": "davi"})).await;
    pack_all(deployment).await;
    api.send(about("ana-souza", "loose")).await;
    let packed = Opened::read(deployment, bucket).await;
    assert!(packed.holds("ana-souza") && packed.holds("bia-lima") && !packed.holds("davi-melo"));
    // The process now has the pack in its cache.
    assert_eq!(data_of(api, "first").await, "ana-souza");

    for (erasure, events, person) in
        [(json!({"subject": "ana-souza"}), 3, "ana-souza"), (json!({"event": "bia"}), 1, "bia-lima")]
    {
        assert_eq!(erase(api, erasure.clone()).await["erased"], events);
        // The call waits only briefly for the packs.
        until("the erasure", async || erase(api, erasure.clone()).await["finished"] == true).await;
        assert!(!Opened::read(deployment, bucket).await.owners_of(person).contains(&"acme"), "{person}");
        assert_eq!(erase(api, erasure).await["erased"], 0);
    }

    for id in ["first", "bia", "davi", "last"] {
        let shown = api.get(&format!("/v1/tenants/acme/events/{id}")).await.expect(200);
        assert_eq!(json!([shown["erased"], shown["data"], shown["subjects"]]), json!([true, null, []]));
        let resend = format!("{}/resend", delivery_path(&api.wait_for_status("acme", id, "canceled").await));
        api.post(&resend, json!({})).await.expect_problem(409, "erased");
        assert_eq!(api.send(event(id)).await["duplicate"], true);
    }
    assert_eq!([data_of(api, "caio").await, data_of(api, "519").await], ["caio-reis", "one-of-the-crowd"]);
    api.wait_for_status("acme", "caio", "held").await;
    let hashes = "SELECT sum(cardinality(subjects)) FROM packs WHERE tenant = 'acme'";
    assert_eq!(count(&sql, hashes).await, 1);

    assert_eq!(erase(api, json!({"all": true})).await["finished"], false);
    wait_until_scrubbed(deployment).await;
    let left = Opened::read(deployment, bucket).await;
    assert!(!left.holds("caio-reis") && !left.holds("one-of-the-crowd"));
    assert_eq!(left.owners_of("stranger"), ["other"]);
    assert_eq!(api.get("/v1/tenants/other/events/first").await.expect(200)["data"], "stranger");
    let listed = api.list("/v1/tenants/acme/events?limit=1000").await;
    assert_eq!(listed.iter().filter(|event| event["erased"] == true).count(), CROWD + 6);
}

#[tokio::test]
async fn erasure_takes_the_bytes_out_of_packs_in_postgres() {
    assert_erasure_takes_the_bytes_and_spares_the_neighbours(None).await;
}

#[tokio::test]
async fn erasure_takes_the_bytes_out_of_the_bucket() {
    assert_erasure_takes_the_bytes_and_spares_the_neighbours(Some(&Bucket::start().await)).await;
}

#[tokio::test]
async fn retention_drops_packs_with_their_objects_and_frees_their_ids() {
    let bucket = Bucket::start().await;
    // The longest retention that has the shortest periods.
    let deployment = deployment_with(Some(&bucket)).await.with(|all| all.env("POMBO_RETENTION", "150s"));
    let Scene { api, deployment, pombo: _pombo, .. } = Scene::on(deployment).await;
    let sql = deployment.sql().await;
    // More than one batch of ids.
    for thousand in 0..3 {
        send_batch(&api, (thousand * 1000..thousand * 1000 + 700).map(numbered)).await;
    }
    api.send(merged(numbered(0), json!({"tenant": "other"}))).await;
    pack_all(&deployment).await;
    let named = named_objects(&deployment).await;
    let [installation, period, ..] = Vec::from_iter(named[0].split('/'))[..] else { panic!("{named:?}") };
    let spared = [format!("{installation}/{period}0/of-another-period"), format!("x/{period}/of-a-stranger")];
    for name in spared.iter().chain([&format!("{installation}/{period}/that-no-pack-names")]) {
        bucket.write(name, "").await;
    }

    let dry_run = api.put("/v1/retention", json!({"retention": "1s", "dry_run": true})).await.expect(200);
    assert_eq!(dry_run["events"], 2101);
    api.put("/v1/retention", json!({"retention": "1s"})).await.expect(200);

    until("the objects to go", async || bucket.objects().await.len() <= spared.len()).await;
    assert_eq!(bucket.objects().await, spared);
    for table in ["packs", "pack_types", "event_ids"] {
        assert_eq!(count(&sql, &format!("SELECT count(*) FROM {table}")).await, 0, "{table}");
    }
    api.get("/v1/tenants/acme/events/0").await.expect(404);
    assert_eq!(api.send(numbered(0)).await["duplicate"], false);
}
