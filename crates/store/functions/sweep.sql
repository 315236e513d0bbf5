-- Holds up to `most` rows whose job or worker is gone, so that they are claimed like any other held row. Returns how
-- many it held, and how many of those were `lost`: a lease that a pull endpoint lets run out is no fault of ours.
CREATE FUNCTION functions.sweep(
    lost_from text, due_before timestamptz, most integer, OUT swept bigint, OUT lost bigint
) LANGUAGE plpgsql AS $$
BEGIN
    WITH held AS (
        UPDATE waiting
        SET place = 'held', generation = generation + 1,
            due_at = functions.held_due_at(manual => manual, due_at => due_at)
        WHERE ctid = ANY (ARRAY(
            -- The first condition is that of the partial index.
            SELECT ctid FROM waiting WHERE place <> 'held' AND place = lost_from AND due_at < due_before
            ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED))
        RETURNING endpoint
    )
    SELECT count(*), count(*) FILTER (WHERE (SELECT pulled FROM endpoints WHERE key = held.endpoint) IS NOT TRUE)
    INTO swept, lost FROM held;
END
$$;
