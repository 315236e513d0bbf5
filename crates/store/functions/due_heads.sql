-- Locks and returns the first row of each ordering key, where that row is held and due. The keys take turns, from
-- the one after the pace's cursor, and one call looks at a bounded number of them.
--
-- A round through all the keys has seen every first row, so it moves the pace's `first_position` up to the lowest.
CREATE FUNCTION functions.due_heads(room integer, INOUT pace paces, OUT heads tid[]) LANGUAGE plpgsql AS $$
DECLARE
    target CONSTANT bigint := pace.endpoint;
    first_position CONSTANT bigint := pace.first_position;
    began text COLLATE "C" := pace.key_cursor;
    latest text COLLATE "C" := pace.key_cursor;
    wrapped boolean := false;
    head record;
    saw_all boolean := false;
BEGIN
    heads := '{}';
    FOR looked IN 1..room + 500 LOOP
        EXIT WHEN cardinality(heads) >= room;
        -- The next key is found by its newest row, which comes before those that have ended.
        SELECT first_row.* INTO head
        FROM (SELECT ordering_key FROM waiting
              WHERE endpoint = target AND ordering_key > latest AND position >= first_position
              ORDER BY ordering_key, position DESC LIMIT 1) next_key,
        LATERAL (SELECT w.ctid, w.ordering_key, w.position, w.place, w.due_at FROM waiting w
                 WHERE w.endpoint = target AND w.ordering_key = next_key.ordering_key AND w.position >= first_position
                 ORDER BY w.position LIMIT 1) first_row;
        IF NOT FOUND AND NOT wrapped THEN
            wrapped := true;
            latest := '';
            pace.first_position := greatest(pace.first_position, pace.round_position);
            pace.round_position := pace.settled_position;
            CONTINUE;
        END IF;
        saw_all := NOT FOUND OR (wrapped AND head.ordering_key > began);
        EXIT WHEN saw_all;
        latest := head.ordering_key;
        pace.round_position := least(pace.round_position, head.position);
        IF head.place = 'held' AND head.due_at <= clock_timestamp() THEN
            heads := heads || ARRAY(SELECT ctid FROM waiting WHERE ctid = head.ctid FOR UPDATE SKIP LOCKED);
        END IF;
    END LOOP;
    pace.key_cursor := latest;
    IF NOT saw_all AND cardinality(heads) < room THEN
        -- Many keys are blocked, and a new event of a free one should not wait for its turn behind them.
        heads := heads || ARRAY(
            SELECT w.ctid FROM (
                SELECT ctid AS tid FROM waiting
                WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = true AND due_at <= now()
                ORDER BY due_at DESC LIMIT 500
            ) newest JOIN waiting w ON w.ctid = newest.tid
            WHERE w.ctid <> ALL (heads) AND NOT EXISTS (
                SELECT FROM waiting earlier WHERE earlier.endpoint = target AND earlier.ordering_key = w.ordering_key
                AND earlier.position >= first_position AND earlier.position < w.position)
            LIMIT room - cardinality(heads) FOR UPDATE OF w SKIP LOCKED);
    END IF;
END
$$;
