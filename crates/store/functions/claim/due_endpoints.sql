-- The endpoints that have a held row which a worker may send now. Behind a closed gate, or between two probes, that is
-- only a manual row.
--
-- The recursion skips from one endpoint to the next, and reads only the earliest of its rows with an ordering key and
-- the earliest of those without.
CREATE FUNCTION functions.due_endpoints()
RETURNS TABLE (endpoint bigint, tenant text, version bigint, is_paced boolean) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        WITH RECURSIVE earliest (endpoint, has_key, due_at) AS (
            SELECT 0::bigint, false, timestamptz 'infinity'
            UNION ALL
            SELECT next.* FROM earliest e, LATERAL (
                SELECT w.endpoint, w.ordering_key IS NOT NULL, w.due_at FROM waiting w
                WHERE w.place = 'held' AND (w.endpoint, w.ordering_key IS NOT NULL) > (e.endpoint, e.has_key)
                ORDER BY 1, 2, 3 LIMIT 1
            ) next
        )
        SELECT DISTINCT gate.key, gate.tenant::text, v.version, NOT gate.is_open
        FROM earliest e,
        LATERAL (SELECT * FROM functions.endpoint_gates() g WHERE g.key = e.endpoint LIMIT 1) gate,
        functions.tenant_version(tenant => gate.tenant) v
        WHERE NOT gate.is_pulled
          AND e.due_at <= CASE WHEN gate.is_closed OR gate.awaits_probe THEN functions.manual_due_at() ELSE now() END;
END
$$;
