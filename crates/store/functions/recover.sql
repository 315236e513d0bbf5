-- Holds rows whose job or worker is gone, so that they are taken like any other held row.
CREATE FUNCTION functions.recover(lost_from text, due_before timestamptz, most integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    recovered bigint;
BEGIN
    UPDATE waiting SET place = 'held', generation = generation + 1, due_at = functions.held_due_at(manual, due_at)
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM waiting WHERE place <> 'held' AND place = lost_from AND due_at < due_before
        ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS recovered = ROW_COUNT;
    RETURN recovered;
END
$$;
