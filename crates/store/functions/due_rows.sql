-- Locks and returns an endpoint's held rows that have no ordering key, or those that have one, longest due first.
CREATE FUNCTION functions.due_rows(
    target bigint, keyed boolean, due_after timestamptz, due_by timestamptz, room integer
) RETURNS tid[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM waiting
        WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = keyed
          AND due_at > due_after AND due_at <= due_by
        ORDER BY due_at LIMIT room FOR UPDATE SKIP LOCKED);
END
$$;
