-- A row of `paces` is what one claim of an endpoint's held rows leaves for the next. Each claim that saves the row is
-- a *turn*. Two columns say what comes next:
--
--   next_start      When the rate limit allows the next start.
--   key_cursor      The ordering key that was looked at last, so that the keys take turns.
--
-- The others say where a search may begin. Postgres keeps every ended row while a snapshot is open, as during a dump,
-- and a search from the start would read them all. A bound that is too low only costs time. One that is too high
-- breaks `max_in_flight` or the order.
--
--   first_turn      No request in flight was claimed in an earlier turn.
--   due_after       The search for rows without a key starts here, and from the beginning at `full_search_at`.
--   first_position  No row with a key has a lower *position*, which is its number in the order of acceptance.
--
-- `first_position` moves up in three steps. `marked_position` is the newest position at some moment. It becomes
-- `settled_position` once every row below it has committed. A *round*, which is one pass through all the keys, starts
-- `round_position` there and lowers it to each row that it meets. At the round's end, that is the new `first_position`.

-- Locks the endpoint for the rest of the transaction, which is the right to save its pace. Returns false if another
-- claim has the lock.
CREATE FUNCTION functions.try_lock_endpoint(target bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM endpoints WHERE key = target FOR NO KEY UPDATE SKIP LOCKED;
    RETURN FOUND;
END
$$;

-- The endpoint's pace, or a new one if it has had no turn yet.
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

-- Saves a pace that was read without the lock, unless another claim has the lock or has saved a later turn.
CREATE FUNCTION functions.try_save_pace(pace paces) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF functions.try_lock_endpoint(target => pace.endpoint) THEN
        IF (functions.read_pace(target => pace.endpoint)).turn = pace.turn THEN
            PERFORM functions.save_pace(pace => pace);
        END IF;
    END IF;
END
$$;

-- Counts the endpoint's requests in flight on all workers, and finds the earliest turn that still has one. A turn's
-- rows fill as few batches as they can.
CREATE FUNCTION functions.count_in_flight(pace paces, batch_size integer, OUT requests bigint, OUT first_turn bigint)
LANGUAGE plpgsql AS $$
BEGIN
    SELECT coalesce(sum(t.requests), 0), coalesce(min(t.turn), pace.turn) INTO requests, first_turn
    FROM (SELECT w.turn, CASE WHEN bool_or(w.manual) THEN count(*) ELSE (count(*) - 1) / batch_size + 1 END
          FROM waiting w WHERE w.place = 'paced' AND w.endpoint = pace.endpoint AND w.turn >= pace.first_turn
          GROUP BY w.turn) t (turn, requests);
END
$$;

-- Finds how far the search for ordered rows may safely skip ahead.
--
-- A row's position is drawn before the row commits, so a row can appear behind those that a search has passed. This
-- function marks the newest position, and calls the previous mark settled once every transaction that could have drawn
-- a lower one has ended.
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
