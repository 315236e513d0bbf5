//! Which events are packed when, and what becomes of the space that they took.

use std::time::Duration;

use pombo_core::{Stamp, Time};
use pombo_testkit::until;

use crate::support::{count, deployment, store};

const HOUR: Duration = Duration::from_hours(1);

#[tokio::test(flavor = "multi_thread")]
async fn only_tenants_with_a_pack_to_make_take_turns_and_the_space_comes_back() {
    let deployment = deployment().await;
    let store = store(&deployment);
    store.migrate().await.unwrap();
    store.load_keys().await.unwrap();
    let sql = deployment.sql().await;
    // One period, which has not ended.
    sql.batch_execute("UPDATE fleet SET retention_seconds = 3000 * 365 * 86400::bigint").await.unwrap();
    store.open_period(Stamp::next()).await.unwrap();
    for (tenant, events, age) in [
        ("busy", 3000, HOUR * 3 / 2),
        ("quiet", 127, HOUR * 3 / 2),
        ("overdue", 1, 3 * HOUR),
        ("new", 200, HOUR / 2),
    ] {
        let Stamp(first) = (Time::now() - age).into();
        let fill = format!(
            "INSERT INTO events (stamp, created_at, tenant, id, type, data)
             SELECT {first} + n, now(), '{tenant}', n, repeat('t', 200), '1' FROM generate_series(1, {events}) n"
        );
        sql.batch_execute(&fill).await.unwrap();
    }
    let pack = async |pack_after| {
        // A connection reports what it deleted at once if it closes.
        let store = store.with_own_pool(3);
        let mut tenants = Vec::new();
        for mut loose in store.packable_events(pack_after).await.unwrap() {
            while store.pack_some(&mut loose, pack_after).await.unwrap() {}
            tenants.push(loose.tenant.to_string());
        }
        tenants
    };

    assert_eq!(store.packing_overdue(HOUR).await.unwrap().as_secs() / 3600, 1);
    assert_eq!(pack(HOUR).await, ["overdue", "busy"]);
    assert_eq!(count(&sql, "SELECT count(*) FROM events").await, 3000 % 128 + 127 + 200);
    assert_eq!(pack(HOUR).await, [""; 0]);
    assert_eq!(store.packing_overdue(HOUR).await.unwrap(), Duration::ZERO);

    pack(Duration::ZERO).await;
    let deleted = "SELECT sum(pg_stat_get_tuples_deleted(relid))::bigint FROM pg_partition_tree('events')";
    until("the deletions to be counted", async || count(&sql, deleted).await == 3000 + 127 + 1 + 200).await;
    // As if autovacuum had come first.
    sql.batch_execute("VACUUM events").await.unwrap();
    let size = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_partition_tree('events')";
    assert!(count(&sql, size).await > 500_000);
    until("the partition to shrink", async || {
        store.db().await.unwrap().vacuum_packed_events().await.unwrap();
        count(&sql, size).await < 100_000
    })
    .await;

    // This store has no bucket, as a process may not during the restart that adds one.
    sql.batch_execute("UPDATE packs SET content = NULL, object = 'elsewhere' WHERE tenant = 'new'")
        .await
        .unwrap();
    let period = store.periods_before(Stamp::MAX).await.unwrap()[0];
    until("the period to be dropped", async || store.drop_period(period).await.unwrap()).await;
    assert_eq!(count(&sql, "SELECT count(*) FROM stray_objects WHERE tenant IS NULL").await, 1);
}
