-- How many of an endpoint's due rows may go now, in up to `batches` batches. A batch that is not full goes only once a
-- row has waited for `wait_ms`, or has been out before: a retry has waited already.
CREATE FUNCTION functions.rows_for_batches(target bigint, batches integer, batch_size integer, wait_ms bigint)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    most CONSTANT integer := batches * batch_size;
BEGIN
    RETURN (
        SELECT CASE WHEN bool_or(due.generation <> 0 OR due.due_at <= now() - wait_ms * interval '1 ms') THEN most
                    ELSE least(most, count(*) / batch_size * batch_size) END
        FROM unnest('{true,false}'::boolean[]) has_key, LATERAL (
            SELECT w.generation, w.due_at FROM waiting w
            WHERE w.place = 'held' AND w.endpoint = target AND (w.ordering_key IS NOT NULL) = has_key
              AND w.due_at <= now()
            ORDER BY w.due_at LIMIT most) due);
END
$$;
