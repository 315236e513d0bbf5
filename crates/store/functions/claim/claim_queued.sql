-- Leases the rows (`c_`) that are still at the generation which their jobs name. Returns the indexes, from 1, of those
-- that it leased, each one's failures so far, and the version of each of the tenants.
CREATE FUNCTION functions.claim_queued(
    c_endpoint bigint[], c_stamp bigint[], c_resend integer[], c_generation integer[], c_lease_ms bigint[],
    tenant_ids text[],
    OUT leased bigint[], OUT failure_counts integer[], OUT versions bigint[]
) LANGUAGE plpgsql AS $$
BEGIN
    WITH moved AS (
        UPDATE waiting w
        SET place = 'leased', generation = w.generation + 1, due_at = now() + c.lease_ms * interval '1 ms'
        FROM unnest(c_endpoint, c_stamp, c_resend, c_generation, c_lease_ms) WITH ORDINALITY
             c (endpoint, stamp, resend, generation, lease_ms, n)
        WHERE w.endpoint = ANY (ARRAY[c.endpoint])
          AND (w.stamp, w.resend, w.generation) = (c.stamp, c.resend, c.generation)
        RETURNING c.n, w.failures
    )
    SELECT coalesce(array_agg(n), '{}'), coalesce(array_agg(failures), '{}') INTO leased, failure_counts FROM moved;
    versions := functions.tenant_versions(tenant_ids => tenant_ids);
END
$$;
