-- Leases the rows that are still at the given generation. Returns their indexes, from 1, and then a row for each
-- endpoint with its tenant's version.
CREATE FUNCTION functions.claim(
    c_endpoint bigint[], c_stamp bigint[], c_resend integer[], c_generation integer[], c_lease_ms bigint[]
) RETURNS TABLE (n bigint, failures integer, endpoint bigint, version bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        UPDATE waiting w
        SET place = 'leased', generation = w.generation + 1, due_at = now() + c.lease_ms * interval '1 ms'
        FROM unnest(c_endpoint, c_stamp, c_resend, c_generation, c_lease_ms) WITH ORDINALITY
             c (endpoint, stamp, resend, generation, lease_ms, n)
        WHERE w.endpoint = ANY (ARRAY[c.endpoint])
          AND (w.stamp, w.resend, w.generation) = (c.stamp, c.resend, c.generation)
        RETURNING c.n, w.failures, w.endpoint, NULL::bigint;
    RETURN QUERY
        SELECT NULL::bigint, NULL::integer, g.key, g.version FROM endpoint_gates g WHERE g.key = ANY (c_endpoint);
END
$$;
