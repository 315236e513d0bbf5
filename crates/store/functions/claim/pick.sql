-- Each of these functions locks some of an endpoint's held rows, and returns their addresses.

-- The rows that have an ordering key, or those that have none, longest due first.
CREATE FUNCTION functions.pick_oldest(
    target bigint, has_key boolean, due_after timestamptz, due_by timestamptz, room integer
) RETURNS tid[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM waiting
        WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = has_key
          AND due_at > due_after AND due_at <= due_by
        ORDER BY due_at LIMIT room FOR UPDATE SKIP LOCKED);
END
$$;

-- Resends and test events.
CREATE FUNCTION functions.pick_manual(target bigint, room integer) RETURNS tid[] LANGUAGE sql
RETURN functions.pick_oldest(
    target => target, has_key => false, due_after => '-infinity', due_by => functions.manual_due_at(), room => room);

-- The row of the endpoint's newest event, if that row is due and has never been tried.
CREATE FUNCTION functions.pick_newest(target bigint) RETURNS tid[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        SELECT w.ctid
        FROM (SELECT ctid AS tid FROM waiting n WHERE n.endpoint = target ORDER BY n.stamp DESC LIMIT 1) newest
        JOIN waiting w ON w.ctid = newest.tid
        WHERE (w.place, w.generation, w.manual) = ('held', 0, false) AND w.ordering_key IS NULL AND w.due_at <= now()
        FOR UPDATE OF w SKIP LOCKED);
END
$$;
