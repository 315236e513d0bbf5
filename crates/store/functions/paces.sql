-- An endpoint's pace, or that of one which has had no turn yet.
CREATE FUNCTION functions.read_pace(target bigint) RETURNS paces LANGUAGE plpgsql AS $$
DECLARE
    pace paces;
BEGIN
    SELECT * INTO pace FROM paces WHERE endpoint = target ORDER BY turn DESC LIMIT 1;
    IF NOT FOUND THEN
        pace.endpoint := target;
        pace.turn := 0;
        pace.key_cursor := '';
        pace.first_turn := 0;
        pace.first_position := 0;
        pace.round_position := 0;
        pace.settled_position := 0;
    END IF;
    RETURN pace;
END
$$;

-- Stores the pace as that of the next turn. The caller holds the lock on the endpoint's row.
CREATE FUNCTION functions.save_pace(pace paces) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM paces WHERE endpoint = pace.endpoint AND turn = pace.turn;
    pace.turn := pace.turn + 1;
    INSERT INTO paces SELECT pace.*;
END
$$;

-- A position is drawn before its row commits, so a row can appear before those that have been seen. This marks the
-- newest position, and calls the previous mark settled once every transaction that could have drawn a lower one has
-- ended.
CREATE FUNCTION functions.settle_positions(pace paces) RETURNS paces LANGUAGE plpgsql AS $$
BEGIN
    IF pace.marked_at IS NULL OR NOT EXISTS (
        SELECT FROM pg_stat_get_activity(NULL)
        WHERE backend_xid IS NOT NULL AND (xact_start > pace.marked_at) IS NOT TRUE
          AND datid = (SELECT oid FROM pg_database WHERE datname = current_database())
    ) THEN
        pace.settled_position := coalesce(pace.marked_position, 0);
        pace.marked_position := nextval('waiting_positions');
        pace.marked_at := clock_timestamp();
    END IF;
    RETURN pace;
END
$$;
