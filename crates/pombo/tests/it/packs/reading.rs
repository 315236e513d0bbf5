//! Whatever reads an event gets the same from its pack.

use pombo_testkit::{Api, Bucket, Receiver, Reply, Request, until};
use serde_json::{Value, json};

use super::{LateRetry, Opened, data_of, erase, named_objects, pack_all, scene_with, wait_until_scrubbed};
use crate::support::{Scene, count, delivery_path, endpoint_path, event, event_with_data, merged, text};
use crate::traffic::wait_for_many;

/// Two full packs and a partial one.
const ORDERS: usize = 300;
/// Events that commit only after the others are packed: before the first pack, inside packs, and between two.
const LATE: &str = "'0', '57', '58', '131', '290'";

/// About 1 KB, which a trip through a parsed value would change.
fn data(number: usize) -> String {
    let note = format!("order {number} of ana-souza; ").repeat(40);
    format!(
        r#"{{"shelf":{}, "total":1.10,"big":9007199254740993,"name":"Jos\u00e9\u0000","note":"{note}"}}"#,
        number % 50
    )
}

fn order(number: usize) -> String {
    let event_type = match number {
        3 | 57 | 280 => "order.rare",
        _ if number.is_multiple_of(2) => "order.paid",
        _ => "order.sent",
    };
    let more = match number % 3 {
        0 => String::new(),
        _ => format!(
            r#","context":{{"n": {number}.0}},"key":"key-{number}","subjects":["b","a-{number}"],
               "created_at":"2026-10-23T11:30:00.123-03:00","deliver_at":"2026-10-24T00:00:00Z""#
        ),
    };
    format!(r#"{{"tenant":"acme","type":"{event_type}","id":"{number}","data":{}{more}}}"#, data(number))
}

/// Delivers the orders, a large event and one whose id Pombo makes. Returns that id.
async fn deliver_orders(scene: &Scene) -> String {
    scene.receiver.answer(|request| Reply::status(200).body(format!("thanks for {}", id_of(request))));
    scene.endpoint(json!({"profile": "standard"})).await;
    for numbers in [0..ORDERS / 2, ORDERS / 2..ORDERS] {
        let batch = format!(r#"{{"events":[{}]}}"#, Vec::from_iter(numbers.map(order)).join(","));
        scene.api.post_raw("/v1/events/batch", batch).await.expect(202);
        scene.api.send(json!({"tenant": "other", "type": "order.rare", "data": "bia-lima"})).await;
    }
    scene.api.send(merged(event("large"), json!({"data": "large ".repeat(20_000)}))).await;
    let unnamed =
        scene.api.send(json!({"tenant": "acme", "type": "order.paid", "data": {"total": 197}})).await;
    wait_for_many(&scene.api, "delivered", ORDERS + 2).await;
    text(&unnamed["id"]).to_owned()
}

/// What the log says of `acme`, each answer with its path. Single items are the bytes that the API sent.
async fn read_log(api: &Api, unnamed: &str) -> Vec<(String, String)> {
    let accepted_at = async |id| {
        let listed = api.list(&format!("/v1/tenants/acme/events?event={id}")).await;
        text(&listed[0]["accepted_at"]).to_owned()
    };
    let middle = accepted_at("200").await;
    let mut answers = Vec::new();
    for list in ["events", "deliveries"] {
        for query in [
            "limit=61".to_owned(),
            "limit=47&type=order.sent".into(),
            "limit=1&type=order.rare".into(),
            "limit=2&type=order.rare&status=delivered".into(),
            format!("limit=99&since={middle}"),
            format!("limit=99&until={middle}&type=order.paid"),
        ] {
            let path = format!("/v1/tenants/acme/{list}?{query}");
            let items = api.list(&path).await;
            assert!(items.len() >= 3, "{path}");
            answers.push((path, json!(items).to_string()));
        }
    }
    for id in ["0", "1", "57", "58", "128", "131", "299", "large", unnamed] {
        let delivery = api.list(&format!("/v1/tenants/acme/deliveries?event={id}")).await.remove(0);
        for path in [format!("/v1/tenants/acme/events/{id}"), delivery_path(&delivery)] {
            let answer = api.get(&path).await;
            answer.expect(200);
            answers.push((path, answer.text));
        }
    }
    answers
}

#[track_caller]
fn assert_same(now: &[(String, String)], before: &[(String, String)]) {
    for ((path, now), (_, before)) in now.iter().zip(before) {
        assert!(now == before, "{path} gives\n{now:.3000}\nand gave\n{before:.3000}");
    }
}

fn id_of(request: &Request) -> &str {
    request.header("webhook-id").unwrap()
}

fn first_body(scene: &Scene, id: &str) -> String {
    scene.receiver.requests().into_iter().find(|request| id_of(request) == id).unwrap().body
}

async fn assert_ids_are_still_taken(api: &Api, unnamed: &str) {
    let repeat = api.post_raw("/v1/events", order(2)).await.expect(202);
    assert_eq!(repeat["duplicate"], true);
    assert_eq!(api.send(event(unnamed)).await["duplicate"], true);
    let respelled = event_with_data(unnamed, r#"{ "total" : 197 }"#);
    assert_eq!(api.post_raw("/v1/events", respelled).await.expect(202)["duplicate"], true);
    let conflicting = [
        merged(event(unnamed), json!({"data": 1})),
        merged(event(unnamed), json!({"channels": ["eu"]})),
        merged(event("2"), json!({"type": "x"})),
    ];
    for event in conflicting {
        api.post("/v1/events", event).await.expect_problem(409, "another `type`, `data` or `channels`");
    }
}

async fn assert_resend_and_replay_give_the_same_bytes(scene: &Scene) {
    let before = scene.receiver.count();
    for id in ["4", "large"] {
        scene.resend(&scene.delivered(id).await).await;
    }
    let resent = scene.receiver.wait_for(before + 2).await.split_off(before);

    let newcomer = Receiver::start().await;
    let fields = json!({"url": newcomer.url(), "profile": "standard", "filter": {"data.shelf": 7}});
    let replay = format!("{}/replay", endpoint_path(&scene.endpoint(fields).await));
    let replay: Value = scene.api.post(&replay, json!({"only": "missing"})).await.expect(202);
    let replay = format!("/v1/replays/{}", text(&replay["id"]));
    until("the replay to end", async || scene.api.get(&replay).await.expect(200)["status"] == "done").await;
    let replayed = newcomer.wait_for(6).await;

    let mut ids = Vec::from_iter(replayed.iter().map(id_of));
    ids.sort_unstable();
    assert_eq!(ids, ["107", "157", "207", "257", "57", "7"]);
    for request in resent.iter().chain(&replayed) {
        assert!(request.body == first_body(scene, id_of(request)), "{}", id_of(request));
    }
    assert!(first_body(scene, "57").contains(&data(57)));
}

async fn assert_packing_changes_no_answer(bucket: Option<&Bucket>) {
    let scene = scene_with(bucket).await;
    let Scene { api, deployment, .. } = &scene;
    let sql = deployment.sql().await;
    let retry = LateRetry::prepare(api, "retrying").await;
    let unnamed = deliver_orders(&scene).await;
    let loose = read_log(api, &unnamed).await;

    let set_aside = format!(
        "CREATE TABLE late AS SELECT * FROM events WHERE id IN ({LATE}); DELETE FROM events WHERE id IN ({LATE})"
    );
    sql.batch_execute(&set_aside).await.unwrap();
    pack_all(deployment).await;
    sql.batch_execute("INSERT INTO events SELECT * FROM late; DROP TABLE late").await.unwrap();
    assert_same(&read_log(api, &unnamed).await, &loose);

    pack_all(deployment).await;
    retry.fail_first_attempt();
    assert_same(&read_log(api, &unnamed).await, &loose);
    assert_ids_are_still_taken(api, &unnamed).await;
    assert_resend_and_replay_give_the_same_bytes(&scene).await;
    retry.assert_delivered_as_at_first(api).await;

    assert_eq!(count(&sql, "SELECT count(*) FROM events").await, 0);
    let packed = "SELECT sum(cardinality(stamps)) FROM packs WHERE tenant = 'acme'";
    assert_eq!(count(&sql, packed).await, ORDERS as i64 + 2);
    let in_postgres = count(&sql, "SELECT count(content) FROM packs").await;
    assert_eq!(in_postgres == 0, bucket.is_some());
    if let Some(bucket) = bucket {
        let named = named_objects(deployment).await;
        until("the replaced objects to go", async || bucket.objects().await == named).await;
        for name in named {
            let object = name.clone() + &String::from_utf8_lossy(&bucket.read(&name).await);
            assert!(!["acme", "ana-souza", "bia-lima"].iter().any(|text| object.contains(text)), "{name}");
        }
    }
    let opened = Opened::read(deployment, bucket).await;
    assert_eq!([opened.owners_of("ana-souza"), opened.owners_of("bia-lima")], [["acme"], ["other"]]);
    assert_eq!(deployment.tables_showing("bia-lima").await, [""; 0]);
}

#[tokio::test]
async fn packing_in_postgres_changes_no_answer() {
    assert_packing_changes_no_answer(None).await;
}

#[tokio::test]
async fn packing_into_a_bucket_changes_no_answer() {
    assert_packing_changes_no_answer(Some(&Bucket::start().await)).await;
}

#[tokio::test]
async fn large_events_share_one_row_and_each_is_read_without_the_rest_of_its_object() {
    let bucket = Bucket::start().await;
    let Scene { api, deployment, .. } = &scene_with(Some(&bucket)).await;
    let large = |number: usize| json!(format!("{number} ").repeat(300_000));
    let batch = (0..8).map(|number| merged(event(&number.to_string()), json!({"data": large(number)})));
    api.post("/v1/events/batch", json!({"events": Vec::from_iter(batch)})).await.expect(202);
    pack_all(deployment).await;
    let sql = deployment.sql().await;
    assert_eq!(count(&sql, "SELECT count(*) FROM packs").await, 1);
    assert_eq!(count(&sql, "SELECT sum(cardinality(chunk_stamps)) FROM packs").await, 3);

    // A scrub moves every chunk.
    erase(api, json!({"event": "0"})).await;
    wait_until_scrubbed(deployment).await;
    // Only a read of the first chunk meets this damage.
    let name = named_objects(deployment).await.remove(0);
    let mut object = bucket.read(&name).await;
    object[30] ^= 1;
    bucket.write(&name, object).await;

    api.get("/v1/tenants/acme/events/2").await.expect(503);
    for number in 3..8 {
        assert!(data_of(api, &number.to_string()).await == large(number), "{number}");
    }
}
