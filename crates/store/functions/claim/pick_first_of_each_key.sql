-- For an ordered endpoint: locks and returns the first row of each ordering key, where that row is held and due. A
-- key whose first row is in flight, or waits to be retried, is blocked.
--
-- The keys take turns, from the one after the pace's cursor, and one call looks at a bounded number of them. A round
-- through all the keys has seen every first row, so it moves the pace's `first_position` up to the lowest.
CREATE FUNCTION functions.pick_first_of_each_key(room integer, INOUT pace paces, OUT picked tid[])
LANGUAGE plpgsql AS $$
DECLARE
    most_blocked_keys CONSTANT integer := 500;
    target CONSTANT bigint := pace.endpoint;
    first_position CONSTANT bigint := pace.first_position;
    started_after CONSTANT text COLLATE "C" := pace.key_cursor;
    latest_key text COLLATE "C" := pace.key_cursor;
    has_wrapped boolean := false;
    has_seen_all boolean := false;
    head record;
BEGIN
    picked := '{}';
    FOR keys_seen IN 1..room + most_blocked_keys LOOP
        EXIT WHEN cardinality(picked) >= room;
        -- The next key is found by its newest row, which the index has before the rows that have ended.
        SELECT first_row.* INTO head
        FROM (SELECT ordering_key FROM waiting
              WHERE endpoint = target AND ordering_key > latest_key AND position >= first_position
              ORDER BY ordering_key, position DESC LIMIT 1) next_key,
        LATERAL (SELECT w.ctid, w.ordering_key, w.position, w.place, w.due_at FROM waiting w
                 WHERE w.endpoint = target AND w.ordering_key = next_key.ordering_key AND w.position >= first_position
                 ORDER BY w.position LIMIT 1) first_row;
        IF NOT FOUND AND NOT has_wrapped THEN
            has_wrapped := true;
            latest_key := '';
            pace.first_position := greatest(pace.first_position, pace.round_position);
            pace.round_position := pace.settled_position;
            CONTINUE;
        END IF;
        has_seen_all := NOT FOUND OR (has_wrapped AND head.ordering_key > started_after);
        EXIT WHEN has_seen_all;
        latest_key := head.ordering_key;
        pace.round_position := least(pace.round_position, head.position);
        IF head.place = 'held' AND head.due_at <= clock_timestamp() THEN
            picked := picked || ARRAY(SELECT ctid FROM waiting WHERE ctid = head.ctid FOR UPDATE SKIP LOCKED);
        END IF;
    END LOOP;
    pace.key_cursor := latest_key;

    IF NOT has_seen_all AND cardinality(picked) < room THEN
        picked := picked || functions.pick_first_of_new_keys(
            target => target, first_position => first_position, except_rows => picked,
            room => room - cardinality(picked));
    END IF;
END
$$;

-- Looks among the newest rows for the first of a key. When many keys are blocked, a new event of a free key should
-- not wait for its turn behind them.
CREATE FUNCTION functions.pick_first_of_new_keys(target bigint, first_position bigint, except_rows tid[], room integer)
RETURNS tid[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        SELECT w.ctid FROM (
            SELECT ctid AS tid FROM waiting
            WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = true AND due_at <= now()
            ORDER BY due_at DESC LIMIT 500
        ) newest JOIN waiting w ON w.ctid = newest.tid
        WHERE w.ctid <> ALL (except_rows) AND NOT EXISTS (
            SELECT FROM waiting earlier WHERE earlier.endpoint = target AND earlier.ordering_key = w.ordering_key
            AND earlier.position >= first_position AND earlier.position < w.position)
        LIMIT room FOR UPDATE OF w SKIP LOCKED);
END
$$;
