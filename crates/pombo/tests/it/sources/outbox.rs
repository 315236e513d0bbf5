//! A table in the publisher's own database.

use pombo_testkit::{Deployment, Proxy, until};
use serde_json::json;
use tokio_postgres::Client;

use crate::support::{Scene, count, deployment, text, wait_for_log};
use crate::traffic::{brisk_deployment, numbers_at};

const TABLE: &str = r#"CREATE TABLE "Shop Outbox" (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id uuid NOT NULL DEFAULT gen_random_uuid(), event json NOT NULL)"#;

/// A scene that reads the outbox of `shop` through `url`.
async fn scene_reading(shop: &Deployment, url: &str) -> Scene {
    shop.sql().await.batch_execute(TABLE).await.unwrap();
    let source =
        format!("[[sources]]\nname = 'shop'\noutbox = {{ url = '{url}', table = '\"Shop Outbox\"' }}");
    let scene = Scene::on(brisk_deployment().await.with(|all| all.toml(&source))).await;
    scene.endpoint(json!({"profile": "brisk", "ordered": true})).await;
    scene
}

async fn insert(sql: &Client, first: i32, last: i32) {
    let insert = r#"INSERT INTO "Shop Outbox" (event)
                    SELECT json_build_object('tenant', 'acme', 'type', 'order.paid', 'key', n % 10, 'data', n)
                    FROM generate_series($1::integer, $2) n"#;
    sql.execute(insert, &[&first, &last]).await.unwrap();
}

async fn wait_until_empty(sql: &Client) {
    until("the outbox to empty", async || count(sql, r#"SELECT count(*) FROM "Shop Outbox""#).await == 0)
        .await;
}

#[tokio::test]
async fn a_row_that_commits_late_is_read_and_a_bad_one_blocks_nothing() {
    let shop = deployment().await;
    let scene = scene_reading(&shop, &shop.database_url).await;
    let (slow, quick) = (shop.sql().await, shop.sql().await);

    slow.batch_execute("BEGIN").await.unwrap();
    insert(&slow, 0, 0).await;
    quick.batch_execute(r#"INSERT INTO "Shop Outbox" (event) VALUES ('{"tenant": "acme"}')"#).await.unwrap();
    insert(&quick, 1, 1).await;
    scene.receiver.wait_for(1).await;
    slow.batch_execute("COMMIT").await.unwrap();

    scene.receiver.wait_for(2).await;
    assert_eq!(numbers_at(&scene.receiver), [1, 0]);
    let rejected = scene.rejected(1).await.remove(0);
    assert_eq!([text(&rejected["source"]), text(&rejected["reason"])], ["shop", "type: is required"]);
    wait_until_empty(&quick).await;
}

#[tokio::test]
async fn replicas_keep_each_keys_order_also_through_an_outage() {
    const ROWS: i32 = 300;
    let shop = deployment().await;
    let link = Proxy::before(&shop.database_url).await;
    let scene = scene_reading(&shop, link.url()).await;
    let _replicas = tokio::join!(scene.deployment.start("ingest"), scene.deployment.start("ingest"));
    let sql = shop.sql().await;

    for first in (0..ROWS).step_by(5) {
        insert(&sql, first, first + 4).await;
        if first == ROWS / 2 {
            link.cut();
            wait_for_log(&scene.pombo, "could not read the source `shop`").await;
            link.restore();
        }
    }

    wait_until_empty(&sql).await;
    scene.receiver.wait_for(ROWS as usize).await;
    let mut numbers = numbers_at(&scene.receiver);
    numbers.sort_by_key(|number| number % 10);
    let expected = (0..10).flat_map(|key| (key..ROWS as usize).step_by(10));
    assert_eq!(numbers, Vec::from_iter(expected));
}
