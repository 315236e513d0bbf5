//! A page of events reads only the packs that fill it, however many the tenant has.

use std::time::Duration;

use pombo_core::{Stamp, Time};
use pombo_store::schema::FUNCTIONS;

use crate::plans::READ;
use crate::support::{count, deployment, store};

/// A thousand packs in each period, of 64 events each. The oldest ten of each period have an event of a rare type.
const PACKS: &str = "
    INSERT INTO packs (tenant, first, last, revision, content, stamps, ids, types, created_ats, deliver_ats, sizes,
                       data_hashes, subjects, subject_stamps, erased)
    SELECT 'acme', first, first + 63, 0, '', ARRAY(SELECT generate_series(first, first + 63)), '{}',
           CASE WHEN n < 10 THEN 'rare' ELSE 'common' END || array_fill('common'::text, '{63}'),
           '{}', '{}', '{}', '{}', '{}', '{}', '{}'
    FROM periods, generate_series(0, 999) n, LATERAL (SELECT starts + n * 100) pack (first);
    INSERT INTO pack_types SELECT DISTINCT last, tenant, unnest(types[:2]) FROM packs";

/// Each with how many events it finds. `middle` is a stamp in the middle of the second period's packs.
fn calls(middle: i64) -> Vec<(String, i64)> {
    let end = i64::MAX;
    let mut calls = vec![(format!("load_events('{{acme}}', '{{{middle}}}', 0)"), 1)];
    for (first, last) in [(0, end), (0, middle), (middle, end)] {
        calls.push((format!("oldest_events('acme', {first}, {last}, 100)"), 100));
        calls.push((format!("newest_events('acme', NULL, {first}, {last}, 100)"), 100));
        calls.push((format!("newest_events('acme', 'common', {first}, {last}, 100)"), 100));
        calls.push((format!("newest_events('acme', 'rare', {first}, {last}, 5)"), 5));
        calls.push((format!("newest_events('acme', 'unknown', {first}, {last}, 100)"), 0));
    }
    calls
}

#[tokio::test]
async fn a_page_reads_a_few_of_thousands_of_packs_whenever_it_was_planned() {
    let deployment = deployment().await;
    let store = store(&deployment);
    store.migrate().await.unwrap();
    for days in 0..3 {
        store.open_period(Stamp::from(Time::now() - Duration::from_hours(24 * days))).await.unwrap();
    }
    let sql = deployment.sql().await;
    let calls =
        calls(count(&sql, "SELECT starts + 50010 FROM periods ORDER BY starts OFFSET 1 LIMIT 1").await);
    let run = async |call: &str| {
        let before = count(&sql, READ).await;
        let found = count(&sql, &format!("SELECT count(*) FROM {}.{call}", *FUNCTIONS)).await;
        (found, count(&sql, READ).await - before)
    };
    // In one transaction, so that autovacuum cannot come to the plans' aid.
    sql.batch_execute("BEGIN").await.unwrap();
    for (call, _) in &calls {
        run(call).await;
    }

    for (planned, change) in
        [("when empty", PACKS), ("when full", "DISCARD PLANS"), ("with statistics", "ANALYZE")]
    {
        sql.batch_execute(change).await.unwrap();
        for (call, expected) in &calls {
            // Planning reads some rows too.
            run(call).await;
            let (found, read) = run(call).await;
            assert_eq!(found, *expected, "{call}");
            assert!((1..200).contains(&read), "{call} read {read} rows and pages, planned {planned}");
        }
    }
}
