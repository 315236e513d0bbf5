//! The schema changes while the fleet runs, and no process runs on one that it could misread.

use pombo_store::schema::Index;
use pombo_testkit::{Deployment, until};

use crate::support::{Scene, count, deployment, event, store, wait_for_log};

async fn refusal(deployment: &Deployment, command: &str) -> String {
    let exit = deployment.launch(command).run().await;
    assert_eq!(exit.status.code(), Some(1), "{exit:?}");
    exit.stdout + &exit.stderr
}

#[tokio::test]
async fn a_later_migration_stops_a_process_unless_it_allows_older_ones() {
    let mut scene = Scene::start().await;
    let sql = scene.deployment.sql().await;
    sql.batch_execute("INSERT INTO migrations (name, allows_older) VALUES ('9998_harmless', true)")
        .await
        .unwrap();
    let mut worker = scene.deployment.start("worker").await;
    scene.api.send(event("e1")).await;

    sql.batch_execute("INSERT INTO migrations (name) VALUES ('9999_breaking')").await.unwrap();

    for running in [&mut scene.pombo, &mut worker] {
        let exit = running.wait_for_exit().await;
        assert!(!exit.status.success() && exit.stderr.contains("which lacks 9999_breaking"), "{exit:?}");
    }
    for command in ["serve", "migrate", "rotate-key", "doctor"] {
        assert!(refusal(&scene.deployment, command).await.contains("too new"), "{command}");
    }
}

#[tokio::test]
async fn a_migration_that_differs_from_the_one_that_was_applied_is_refused() {
    let deployment = deployment().await;
    assert!(deployment.launch("migrate").run().await.status.success());

    deployment
        .sql()
        .await
        .batch_execute("UPDATE migrations SET checksum = 'other' WHERE name LIKE '0002%'")
        .await
        .unwrap();

    assert!(refusal(&deployment, "worker").await.contains("checksum of the migration 0002_log"));
}

#[tokio::test]
async fn a_migration_that_cannot_have_its_lock_lets_other_queries_pass_and_tries_again() {
    let deployment = deployment().await;
    let (dump, sql) = tokio::join!(deployment.sql(), deployment.sql());
    // The first migration that is missing has to alter this table.
    let earlier = "CREATE TABLE migrations (name text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())";
    sql.batch_execute(earlier).await.unwrap();
    dump.batch_execute("BEGIN; LOCK migrations IN ACCESS SHARE MODE").await.unwrap();

    let mut migrate = deployment.launch("migrate").spawn();

    wait_for_log(&migrate, "a migration waits for a table").await;
    assert_eq!(count(&sql, "SELECT count(*) FROM migrations").await, 0);
    dump.batch_execute("COMMIT").await.unwrap();
    assert!(migrate.wait_for_exit().await.status.success());
}

#[tokio::test]
async fn an_index_is_built_on_the_partitions_while_events_come_in() {
    const INDEX: [Index; 1] = [Index { name: "events_by_id", table: "events", definition: "(id)" }];
    let scene = Scene::start().await;
    scene.api.send(event("before")).await;
    let snapshot = scene.deployment.sql().await;
    let sql = scene.deployment.sql().await;
    let store = store(&scene.deployment);
    until("the start's own build", async || store.build_indexes(pombo_store::schema::INDEXES).await.unwrap())
        .await;
    // A concurrent build waits for this, and so lasts as long as the test likes.
    snapshot.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await.unwrap();

    let meanwhile = async {
        let building =
            "SELECT count(*) FROM pg_stat_progress_create_index WHERE datname = current_database()";
        until("the build to start", async || count(&sql, building).await == 1).await;
        scene.api.send(event("during")).await;
        assert!(!store.build_indexes(&INDEX).await.unwrap(), "two processes build at once");
        snapshot.batch_execute("COMMIT").await.unwrap();
    };
    let building = until("the index", async || store.build_indexes(&INDEX).await.unwrap_or(false));
    tokio::join!(building, meanwhile);

    let valid = "SELECT count(*) FROM pg_index WHERE indexrelid = 'events_by_id'::regclass AND indisvalid";
    assert_eq!(count(&sql, valid).await, 1);
}

#[tokio::test]
async fn a_database_that_is_not_in_utf8_is_refused() {
    let deployment = deployment().await;
    let name = format!("{}_latin1", deployment.namespace);
    let create = format!("CREATE DATABASE {name} ENCODING 'LATIN1' TEMPLATE template0");
    deployment.sql().await.batch_execute(&create).await.unwrap();
    let url = format!("{}_latin1", deployment.database_url);
    let deployment = deployment.with(|all| all.env("POMBO_DATABASE_URL", url));

    for command in ["serve", "doctor"] {
        assert!(refusal(&deployment, command).await.contains("LATIN1, and must be UTF8"), "{command}");
    }
}
