//! Postgres plans the delivery path once, often while its tables are empty, and keeps those plans through a burst.

use pombo_store::schema::FUNCTIONS;
use serde_json::json;
use tokio_postgres::Client;

use crate::support::{count, deployment};
use crate::traffic::send_numbered;

/// Long types make for many index pages.
const BURST: &str = "
    INSERT INTO events (stamp, created_at, tenant, id, type)
    SELECT (SELECT min(starts) FROM periods) + n, now(), 'acme', n, repeat('t', 255) FROM generate_series(1, 5000) n;
    INSERT INTO event_ids SELECT stamp, tenant, id FROM events;
    INSERT INTO waiting (endpoint, stamp, due_at, place)
    SELECT 1, n, now() - interval '1 s', (ARRAY['live', 'held'])[1 + n % 2] FROM generate_series(1, 2000) n";

/// Each of the path's statements, for a few of the rows that the burst makes.
const CALLS: [&str; 8] = [
    "accept(NULL, '{}', '{}', '{}', '{acme}', '{999}', ARRAY(SELECT min(starts) + 9 FROM periods), NULL, NULL, NULL,
            NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)",
    "load_events('{acme}', ARRAY(SELECT min(starts) + 999 FROM periods), 0)",
    "vouch('{1}', '{9}', 0, '{acme}')",
    "claim('{1}', '{9}', '{0}', '{0}', '{0}')",
    "settle('{1,1,1}', '{11,12,13}', '{0,0,1}', '{0,0,0}', '{delivered,retry,delivered}', NULL, '{NULL,live,NULL}',
            NULL, NULL, NULL,
            NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)",
    "held_endpoints()",
    "take(1, 1, 0, true, false, true, 5, NULL, NULL)",
    "recover('live', now(), 1)",
];

/// An index counts only the entries that match, so the pages that a scan passes over are counted too.
const READ: &str = "
    SELECT sum(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_blocks_fetched(oid))::bigint FROM pg_class
    WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')";

#[tokio::test]
async fn no_statement_reads_more_for_having_been_planned_on_empty_tables() {
    let deployment = deployment().await;
    let (api, ingest) = tokio::join!(deployment.start("api"), deployment.start("ingest"));
    api.api().create_endpoint("acme", json!({"url": "http://127.0.0.1:1/"})).await;
    // It opens a period, whose stamps the burst takes.
    send_numbered(&ingest.api(), 0..1).await;
    tokio::join!(api.stop(), ingest.stop());

    for statistics in ["", "ANALYZE events, event_ids, waiting"] {
        let sql = deployment.sql().await;
        // In one transaction, so that autovacuum cannot come to the plans' aid.
        sql.batch_execute(&format!("BEGIN; TRUNCATE events, event_ids, waiting; {statistics}"))
            .await
            .unwrap();
        let so_far = async || sql.query_one(READ, &[]).await.unwrap().get::<_, i64>(0);
        let cost = async |call| {
            let before = so_far().await;
            sql.batch_execute(&format!("SELECT {}.{call}", *FUNCTIONS)).await.unwrap();
            so_far().await - before
        };
        for call in CALLS {
            cost(call).await;
        }

        sql.batch_execute(BURST).await.unwrap();

        for call in CALLS {
            let read = cost(call).await;
            assert!((1..120).contains(&read), "{call} read {read} rows and pages, after `{statistics}`");
        }
    }
}

/// Passes deliveries through one endpoint, one at a time, and returns what the last hundred read.
async fn reads_while_draining(sql: &Client, ordering_key: &str, limits: &str) -> i64 {
    const ROWS: usize = 1500;
    let take = format!("SELECT * FROM {}.take(1, 1, 20000, {limits}, NULL)", *FUNCTIONS);
    let pass_one = format!(
        "DO $$ DECLARE taken bigint := (SELECT stamp FROM ({take}) t); BEGIN
             DELETE FROM waiting WHERE (endpoint, stamp, resend) = (1, taken, 0); ASSERT FOUND;
         END $$"
    );
    let fill = format!(
        "SET synchronous_commit = off; SET enable_seqscan = off;
         INSERT INTO waiting (endpoint, stamp, due_at, place, ordering_key, position)
         SELECT 1, nextval('waiting_positions'), now() - interval '1 h' + n * interval '1 ms', 'held', {ordering_key},
                currval('waiting_positions')
         FROM generate_series(1, {ROWS}) n"
    );
    sql.batch_execute(&fill).await.unwrap();
    for n in 0..ROWS - 100 {
        // The bounds otherwise move with the clock, which would make this a timed test.
        let full_search_at = if n % 100 == 0 { "now()" } else { "'infinity'" };
        if n % 100 < 2 {
            sql.batch_execute(&format!("UPDATE paces SET full_search_at = {full_search_at}")).await.unwrap();
        }
        sql.batch_execute(&pass_one).await.unwrap();
    }
    sql.batch_execute("BEGIN").await.unwrap();
    let before = count(sql, READ).await;
    sql.batch_execute(&format!("{pass_one};").repeat(100)).await.unwrap();
    let read = count(sql, READ).await - before;
    sql.batch_execute("COMMIT").await.unwrap();
    read
}

#[tokio::test]
async fn taking_held_rows_does_not_read_the_ended_ones_that_an_open_snapshot_keeps() {
    let deployment = deployment().await;
    let api = deployment.start("api").await;
    api.api().create_endpoint("acme", json!({"url": "http://127.0.0.1:1/"})).await;
    api.stop().await;
    let (dump, sql) = tokio::join!(deployment.sql(), deployment.sql());
    dump.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await.unwrap();

    for (ordering_key, limits) in [
        ("NULL", "true, false, false, 1, NULL"),
        ("NULL", "true, false, false, NULL, 0.01"),
        ("NULL", "false, false, false, NULL, NULL"),
        ("'one'", "true, false, true, NULL, NULL"),
        ("(n % 5)::text", "true, false, true, NULL, NULL"),
    ] {
        let read = reads_while_draining(&sql, ordering_key, limits).await;
        assert!(
            read < 100 * 200,
            "{read} rows and pages for a hundred deliveries of key {ordering_key}, with {limits}"
        );
    }
}
