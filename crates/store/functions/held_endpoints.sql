-- The endpoints that have a held row which may go now. It reads one index entry for each endpoint.
CREATE FUNCTION functions.held_endpoints() RETURNS TABLE (endpoint bigint, tenant text, version bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        WITH RECURSIVE earliest (endpoint, keyed, due_at) AS (
            SELECT 0::bigint, false, timestamptz 'infinity'
            UNION ALL
            SELECT next.* FROM earliest e, LATERAL (
                SELECT w.endpoint, w.ordering_key IS NOT NULL, w.due_at FROM waiting w
                WHERE w.place = 'held' AND (w.endpoint, w.ordering_key IS NOT NULL) > (e.endpoint, e.keyed)
                ORDER BY 1, 2, 3 LIMIT 1
            ) next
        )
        SELECT DISTINCT g.key, g.tenant::text, g.version
        FROM earliest e, LATERAL (
            SELECT g.*, p.circuit_opened_at IS NOT NULL AND p.next_probe_at > now() AS awaits_probe
            FROM endpoint_gates g JOIN endpoints p USING (key) WHERE g.key = e.endpoint LIMIT 1
        ) g
        WHERE e.due_at <= CASE WHEN g.closed OR g.awaits_probe THEN timestamptz 'epoch' ELSE now() END;
END
$$;
