-- Leases up to `room` of an endpoint's held rows. `wait_ms` says when each may start.
--
-- With `paced`, callers take turns under a lock on the endpoint, which is what makes its limits fleet-wide.
-- `closed` leaves only manual rows, and `probe_ms` leaves those and one other row that often.
--
-- Each search starts at a bound that the endpoint's row of `paces` keeps. While a snapshot is open, Postgres keeps
-- every row that has ended, and a search from the start would read them all.
CREATE FUNCTION functions.take(
    target bigint, room integer, lease_ms bigint, paced boolean, closed boolean, ordered boolean,
    max_in_flight integer, spacing_ms float8, probe_ms bigint
) RETURNS TABLE (
    stamp bigint, resend integer, generation integer, failures integer, manual boolean, unmatched boolean,
    version bigint, waited_ms float8, wait_ms float8
) LANGUAGE plpgsql AS $$
DECLARE
    -- Longer than a worker's pause between two looks, so that no slot of the rate goes unused.
    lookahead_ms CONSTANT float8 := 300;
    began CONSTANT timestamptz := clock_timestamp();
    first_ms float8 := 0;
    is_locked boolean := false;
    may_probe boolean;
    pace paces;
    is_full_search boolean;
    picked tid[];
    oldest tid[];  -- null unless the rows without an ordering key were searched
    in_order record;
    has_moved_on boolean := false;
    gate record;
    manual_rows integer;
    keyed boolean := random() < 0.5;  -- so that neither kind of row starves the other
BEGIN
    IF paced THEN
        SELECT (next_probe_at > now()) IS NOT TRUE INTO may_probe
        FROM endpoints WHERE key = target FOR NO KEY UPDATE SKIP LOCKED;
        is_locked := FOUND;
        IF NOT is_locked THEN
            RETURN;
        END IF;
    END IF;
    pace := functions.read_pace(target);
    IF paced AND max_in_flight IS NOT NULL THEN
        SELECT least(room, max_in_flight - count(*)), coalesce(min(w.turn), pace.turn) INTO room, pace.first_turn
        FROM waiting w WHERE w.place = 'paced' AND w.endpoint = target AND w.turn >= pace.first_turn;
    END IF;
    IF paced AND spacing_ms IS NOT NULL THEN
        first_ms := greatest(0, extract(epoch FROM pace.next_slot - clock_timestamp()) * 1000);
        room := least(room, floor((lookahead_ms - first_ms) / spacing_ms) + 1);
    END IF;
    IF room <= 0 THEN
        RETURN;
    END IF;

    picked := functions.due_rows(target, false, '-infinity', 'epoch', room);
    manual_rows := cardinality(picked);
    IF closed THEN
        room := manual_rows;
    ELSIF probe_ms IS NOT NULL THEN
        room := least(room, manual_rows + may_probe::integer);
        -- Half of the probes are of an event that has just come, in case the receiver fails only on the others.
        IF room > manual_rows AND random() < 0.5 THEN
            picked := picked || ARRAY(
                SELECT w.ctid FROM (SELECT ctid AS tid FROM waiting n WHERE n.endpoint = target
                                    ORDER BY n.stamp DESC LIMIT 1) newest JOIN waiting w ON w.ctid = newest.tid
                WHERE (w.place, w.generation, w.manual) = ('held', 0, false) AND w.ordering_key IS NULL AND w.due_at <= now()
                FOR UPDATE OF w SKIP LOCKED);
        END IF;
    END IF;

    -- A row that is held again keeps its old time, which can lie before the bound. A full search finds it.
    is_full_search := (pace.full_search_at > now()) IS NOT TRUE;
    IF is_full_search THEN
        pace.due_after := 'epoch';
    END IF;
    FOREACH keyed IN ARRAY ARRAY[keyed, NOT keyed] LOOP
        EXIT WHEN cardinality(picked) = room;
        IF NOT keyed THEN
            oldest := functions.due_rows(target, false, pace.due_after, now(), room - cardinality(picked));
            picked := picked || oldest;
        ELSIF ordered THEN
            in_order := functions.due_heads(room - cardinality(picked), pace);
            picked := picked || in_order.heads;
            has_moved_on := (in_order.pace).key_cursor <> pace.key_cursor;
            pace := in_order.pace;
        ELSE
            picked := picked || functions.due_rows(target, true, 'epoch', now(), room - cardinality(picked));
        END IF;
    END LOOP;

    -- An endpoint with no limits needs a pace only for the bound, and so only while it has a backlog.
    IF NOT paced AND cardinality(oldest) = room THEN
        PERFORM FROM endpoints WHERE key = target FOR NO KEY UPDATE SKIP LOCKED;
        is_locked := FOUND AND (functions.read_pace(target)).turn = pace.turn;
    END IF;
    IF is_locked AND (cardinality(picked) > 0 OR has_moved_on) THEN
        IF oldest IS NOT NULL THEN
            -- A second's margin leaves in view the rows that were made earlier and commit later.
            pace.due_after := least(now() - interval '1 s',
                (SELECT w.due_at - interval '1 us' FROM waiting w WHERE w.ctid = oldest[cardinality(oldest)]));
        END IF;
        IF is_full_search THEN
            pace.full_search_at := now() + greatest(interval '1 s', 20 * (clock_timestamp() - began));
        END IF;
        IF is_full_search AND ordered THEN
            pace := functions.settle_positions(pace);
        END IF;
        IF spacing_ms IS NOT NULL AND cardinality(picked) > 0 THEN
            pace.next_slot := clock_timestamp() + (first_ms + cardinality(picked) * spacing_ms) * interval '1 ms';
        END IF;
        PERFORM functions.save_pace(pace);
    END IF;
    IF cardinality(picked) = 0 THEN
        RETURN;
    END IF;

    IF probe_ms IS NOT NULL AND cardinality(picked) > manual_rows THEN
        UPDATE endpoints SET next_probe_at = now() + probe_ms * interval '1 ms' WHERE key = target;
    END IF;
    SELECT g.version, g.open_since INTO gate FROM endpoint_gates g WHERE g.key = target;
    RETURN QUERY
        UPDATE waiting w
        SET place = CASE WHEN paced THEN 'paced' ELSE 'leased' END,
            turn = pace.turn,
            generation = w.generation + 1,
            due_at = now() + lease_ms * interval '1 ms'
        FROM unnest(picked) WITH ORDINALITY p (tid, n), waiting was
        WHERE w.ctid = p.tid AND was.ctid = p.tid
        RETURNING w.stamp, w.resend, w.generation, w.failures, w.manual, w.unmatched, gate.version,
                  date_part('epoch', now() - greatest(was.due_at, gate.open_since)) * 1000,
                  first_ms + (p.n - 1) * coalesce(spacing_ms, 0);
END
$$;
