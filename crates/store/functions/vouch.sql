-- Of these first attempts, returns the indexes, from 1, of those that something has touched or that are older than
-- `within_ms`, and the version of each of the tenants. It writes nothing, so it waits for no disk.
CREATE FUNCTION functions.vouch(
    v_endpoint bigint[], v_stamp bigint[], within_ms bigint, v_tenant text[], OUT doubtful bigint[], OUT versions bigint[]
) LANGUAGE plpgsql AS $$
DECLARE
    due_after timestamptz := now() - within_ms * interval '1 ms';
BEGIN
    doubtful := ARRAY(
        SELECT v.n FROM unnest(v_endpoint, v_stamp) WITH ORDINALITY v (endpoint, stamp, n)
        WHERE NOT EXISTS (SELECT FROM waiting w
                          WHERE (w.endpoint, w.stamp, w.resend, w.generation) = (v.endpoint, v.stamp, 0, 0)
                            AND w.due_at > due_after OFFSET 0));
    versions := ARRAY(
        SELECT f.version + coalesce((SELECT version FROM tenants WHERE id = v.tenant), 0)
        FROM unnest(v_tenant) WITH ORDINALITY v (tenant, n) JOIN fleet f ON f.singleton ORDER BY v.n);
END
$$;
