-- Checks that first attempts (`f_`) may be sent without a claim. Returns the indexes, from 1, of those that may not,
-- because their row has moved, has ended or is older than `max_age_ms`, and the version of each of the tenants.
--
-- Nothing is written, so the call waits for no disk.
CREATE FUNCTION functions.check_unclaimed(
    f_endpoint bigint[], f_stamp bigint[], max_age_ms bigint, tenant_ids text[],
    OUT must_claim bigint[], OUT versions bigint[]
) LANGUAGE plpgsql AS $$
DECLARE
    due_after CONSTANT timestamptz := now() - max_age_ms * interval '1 ms';
BEGIN
    must_claim := ARRAY(
        SELECT f.n FROM unnest(f_endpoint, f_stamp) WITH ORDINALITY f (endpoint, stamp, n)
        WHERE NOT EXISTS (SELECT FROM waiting w
                          WHERE (w.endpoint, w.stamp, w.resend, w.generation) = (f.endpoint, f.stamp, 0, 0)
                            AND w.due_at > due_after OFFSET 0));
    versions := functions.tenant_versions(tenant_ids => tenant_ids);
END
$$;
