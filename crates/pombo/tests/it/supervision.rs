//! A task that dies ends its process, and one bad row or endpoint costs no other anything.

use pombo_testkit::until;
use serde_json::json;

use crate::support::{Scene, count, delivery_path, deployment, event, merged, text, wait_for_log};
use crate::traffic::{number_of, numbered, numbers_at, scene_without_workers, send_numbered, wait_for_many};

#[tokio::test]
async fn a_process_exits_when_a_long_lived_task_panics() {
    let mut scene = Scene::start().await;
    scene.deployment.expects_panic();

    let unreadable = r"INSERT INTO notices (type, data) VALUES ('broken', '\xff')";
    scene.deployment.sql().await.batch_execute(unreadable).await.unwrap();

    let exit = scene.pombo.wait_for_exit().await;
    assert!(
        exit.status.code() == Some(1) && exit.stderr.contains("the task `raise notices` panicked"),
        "{exit:?}"
    );
}

#[tokio::test]
async fn an_event_that_cannot_be_read_is_not_taken_for_an_erased_one() {
    let scene = Scene::start().await;
    scene.deployment.injects_faults();
    let sql = scene.deployment.sql().await;
    scene.endpoint(json!({})).await;
    scene.api.post("/v1/pause", json!({})).await.expect(200);
    send_numbered(&scene.api, 0..3).await;
    sql.batch_execute(r"UPDATE events SET data = data || '\xff' WHERE id = '1'").await.unwrap();

    scene.api.post("/v1/resume", json!({})).await.expect(200);

    wait_for_many(&scene.api, "delivered", 2).await;
    wait_for_log(&scene.pombo, "not one that this version can read").await;
    let mend = "UPDATE events SET data = substr(data, 1, length(data) - 1) WHERE id = '1';
                UPDATE waiting SET due_at = now()";
    sql.batch_execute(mend).await.unwrap();
    scene.delivered("1").await;
}

#[tokio::test]
async fn a_row_that_postgres_refuses_costs_its_batch_nothing() {
    let (scene, ingest) = scene_without_workers().await;
    scene.receiver.answer(|request| if number_of(request) == 5 { 205 } else { 200 });
    let (sql, amqp) = tokio::join!(scene.deployment.sql(), scene.deployment.amqp());
    let refuse = "ALTER TABLE event_ids ADD CHECK (id <> '3');
                  CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE data_exception; END';
                  CREATE TRIGGER bad BEFORE INSERT ON deliveries FOR EACH ROW WHEN (NEW.status_code = 205)
                  EXECUTE FUNCTION fail()";
    sql.batch_execute(refuse).await.unwrap();
    ingest.api().post("/v1/events", numbered(3)).await.expect_problem(422, "cannot store");
    ingest.stop().await;
    for number in 0..8 {
        amqp.publish("order.paid", numbered(number).to_string()).await;
    }

    let _pombo = scene.deployment.start("serve").await;

    wait_for_many(&scene.api, "delivered", 7).await;
    assert!(text(&scene.rejected(1).await[0]["reason"]).contains("event_ids"));
    assert_eq!((scene.receiver.count(), count(&sql, "SELECT count(*) FROM logged_attempts").await), (7, 6));
}

#[tokio::test]
async fn resends_that_start_in_the_same_microsecond_are_each_sent_and_logged_once() {
    const RESENDS: usize = 100;
    let (scene, ingest) = scene_without_workers().await;
    ingest.api().send(numbered(0)).await;
    let delivery = scene.api.wait_for_status("acme", "0", "pending").await;
    scene.api.post(&format!("{}/cancel", delivery_path(&delivery)), json!({})).await.expect(202);
    scene.deployment.amqp().await.purge("deliver.express").await;
    for _ in 0..RESENDS {
        scene.resend(&delivery).await;
    }
    // Stands in for the clashes that threads make by chance: at first, every other microsecond is taken.
    let sql = scene.deployment.sql().await;
    let clash = "CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                      IF (SELECT count(*) FROM attempts) < 20 AND extract(microsecond FROM NEW.at)::integer % 2 = 0 THEN
                          RAISE unique_violation;
                      END IF;
                      RETURN NEW;
                  END $$;
                  CREATE TRIGGER clash BEFORE INSERT ON attempts FOR EACH ROW EXECUTE FUNCTION clash()";
    sql.batch_execute(clash).await.unwrap();

    let worker = scene.deployment.start("worker").await;

    until("no resend to wait", async || count(&sql, "SELECT count(*) FROM waiting").await == 0).await;
    worker.stop().await;
    assert_eq!(count(&sql, "SELECT count(*) FROM attempts").await, scene.receiver.count() as i64);
    assert_eq!(scene.receiver.count(), RESENDS);
}

#[tokio::test]
async fn only_the_endpoint_that_a_process_cannot_use_waits_and_it_still_gets_only_what_it_wants() {
    const NEW_PROFILE: &str = "[profiles.new]\nextends = 'standard'";
    let scene = Scene::on(deployment().await).await;
    let api = scene.deployment.launch("api").toml(NEW_PROFILE).start().await;
    let picky = pombo_testkit::Receiver::start().await;
    api.api()
        .create_endpoint("acme", json!({"url": picky.url(), "profile": "new", "filter": {"data": 1}}))
        .await;
    scene.endpoint(json!({})).await;

    scene.deployment.amqp().await.publish("order.paid", numbered(0).to_string()).await;
    scene.api.send(merged(event("1"), json!({"data": 1}))).await;

    wait_for_many(&scene.api, "delivered", 2).await;
    assert_eq!(picky.count(), 0);
    let _worker = scene.deployment.launch("worker").toml(NEW_PROFILE).start().await;
    let sql = scene.deployment.sql().await;
    until("no delivery to wait", async || count(&sql, "SELECT count(*) FROM waiting").await == 0).await;
    assert_eq!(numbers_at(&picky), [1]);
    assert_eq!(api.api().list("/v1/tenants/acme/deliveries").await.len(), 3);
}
