//! Postgres plans the delivery path once, often while its tables are empty, and keeps those plans through a burst.

use pombo_store::schema::FUNCTIONS;
use serde_json::json;
use tokio_postgres::Client;

use crate::support::{count, deployment, store};
use crate::traffic::send_numbered;

/// Long types make for many index pages.
const BURST: &str = "
    INSERT INTO events (stamp, created_at, tenant, id, type)
    SELECT (SELECT min(starts) FROM periods) + n, now(), 'acme', n, repeat('t', 255) FROM generate_series(1, 5000) n;
    INSERT INTO event_ids SELECT stamp, tenant, id FROM events;
    INSERT INTO waiting (endpoint, stamp, due_at, place)
    SELECT 1, n, now() - interval '1 s', (ARRAY['live', 'held'])[1 + n % 2] FROM generate_series(1, 2000) n";

/// Each of the path's statements, for a few of the rows that the burst makes.
const CALLS: [&str; 10] = [
    "accept(catalogue_version => NULL, t_tenant => '{acme}', t_version => '{0}', api_key_ids => '{}',
            i_tenant => '{acme}', i_id => '{999}', i_stamp_in_id => ARRAY(SELECT min(starts) + 9 FROM periods),
            e_stamp => NULL, e_created_at => NULL, e_deliver_at => NULL, e_tenant => NULL, e_id => NULL,
            e_id_holds_stamp => NULL, e_type => NULL, e_subjects => NULL, e_size => NULL, e_data => NULL,
            d_endpoint => NULL, d_stamp => NULL, d_due_at => NULL, d_place => NULL, d_ordering_key => NULL,
            d_unmatched => NULL, replaceable_stamps => '{1}',
            u_tenant => NULL, u_day => NULL, u_events => NULL, u_deliveries => NULL)",
    "replaceable_events(e_tenant => '{acme}', e_stamp => '{9}')",
    "load_events(e_tenant => '{acme}', e_stamp => ARRAY(SELECT min(starts) + 999 FROM periods), most_bytes => 0)",
    "check_unclaimed(f_endpoint => '{1}', f_stamp => '{9}', max_age_ms => 0, tenant_ids => '{acme}')",
    "claim_queued(c_endpoint => '{1}', c_stamp => '{9}', c_resend => '{0}', c_generation => '{0}',
                  c_lease_ms => '{0}', tenant_ids => '{acme}')",
    "record_moves(m_endpoint => '{1,1,1}', m_stamp => '{11,12,13}', m_resend => '{0,0,1}', m_generation => '{0,0,0}',
                  m_kind => '{delivered,retry,delivered}', m_delay_ms => '{NULL,0,NULL}',
                  m_place => '{NULL,live,NULL}', m_notice => NULL, s_at => NULL, s_profile => NULL,
                  s_revision => NULL, s_duration_ms => NULL, s_status_code => NULL, s_signature => NULL,
                  s_reply => NULL, a_move => NULL, a_at => NULL, a_profile => NULL, a_revision => NULL,
                  a_duration_ms => NULL, a_status_code => NULL, a_truncated => NULL, a_trigger => NULL,
                  a_signature => NULL, a_cause => NULL, a_error => NULL, a_reply => NULL,
                  u_tenant => NULL, u_day => NULL, u_attempts => NULL)",
    "due_endpoints()",
    "errands()",
    "claim_held(target => 1, most => 1, lease_ms => 0, paced => true, ordered => true, max_in_flight => 5)",
    "sweep(lost_from => 'live', due_before => now(), most => 1)",
];

/// An index counts only the entries that match, so the pages that a scan passes over are counted too.
pub const READ: &str = "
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

/// Outside the delivery path no plan is pinned. A query whose estimate runs away is compiled first, which takes far
/// longer than to run it.
#[tokio::test]
async fn the_shared_rules_are_expected_to_give_one_row_before_any_table_is_analysed() {
    let deployment = deployment().await;
    store(&deployment).migrate().await.unwrap();
    let sql = deployment.sql().await;

    for rule in ["tenant_version(tenant => 'acme')", "endpoint_gates() WHERE key = 1"] {
        let plan = sql.query(&format!("EXPLAIN SELECT * FROM {}.{rule}", *FUNCTIONS), &[]).await.unwrap();
        let top: &str = plan[0].get(0);
        assert!(top.contains(" rows=1 "), "{rule}: {top}");
    }
}

/// Passes deliveries through one endpoint, one at a time, and returns what the last hundred read.
async fn reads_of_a_backlog(sql: &Client, ordering_key: &str, limits: &str) -> i64 {
    const ROWS: usize = 1500;
    let claim = format!(
        "SELECT * FROM {}.claim_held(target => 1, most => 1, lease_ms => 20000, {limits})",
        *FUNCTIONS
    );
    let pass_one = format!(
        "DO $$ DECLARE taken bigint := (SELECT stamp FROM ({claim}) t); BEGIN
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
async fn claiming_held_rows_does_not_read_the_ended_ones_that_an_open_snapshot_keeps() {
    let deployment = deployment().await;
    let api = deployment.start("api").await;
    api.api().create_endpoint("acme", json!({"url": "http://127.0.0.1:1/"})).await;
    api.stop().await;
    let (dump, sql) = tokio::join!(deployment.sql(), deployment.sql());
    dump.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await.unwrap();

    for (ordering_key, limits) in [
        ("NULL", "paced => true, max_in_flight => 1"),
        ("NULL", "paced => true, spacing_ms => 0.01, lookahead_ms => 300"),
        ("NULL", "paced => false"),
        ("'one'", "paced => true, ordered => true"),
        ("(n % 5)::text", "paced => true, ordered => true"),
    ] {
        let read = reads_of_a_backlog(&sql, ordering_key, limits).await;
        assert!(
            read < 100 * 200,
            "{read} rows and pages for a hundred deliveries of key {ordering_key}, with {limits}"
        );
    }
}
