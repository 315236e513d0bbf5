-- Locks and returns up to `room` of the rows that are due and not manual, and moves the pace's bounds past them.
-- `has_advanced` says that the pace is worth saving.
CREATE FUNCTION functions.pick_due(
    room integer, ordered boolean, INOUT pace paces, OUT picked tid[], OUT has_advanced boolean
) LANGUAGE plpgsql AS $$
DECLARE
    began CONSTANT timestamptz := clock_timestamp();
    earlier_cursor CONSTANT text := pace.key_cursor;
    -- A row that is held again keeps its old time, which can lie before the bound. A full search finds such a row.
    is_full_search CONSTANT boolean := (pace.full_search_at > now()) IS NOT TRUE;
    -- Chosen by chance, so that neither kind of row starves the other.
    keys_first CONSTANT boolean := random() < 0.5;
    has_key boolean;
    keyless tid[];
    in_order record;
BEGIN
    picked := '{}';
    IF is_full_search THEN
        pace.due_after := functions.manual_due_at();
    END IF;

    FOREACH has_key IN ARRAY ARRAY[keys_first, NOT keys_first] LOOP
        EXIT WHEN cardinality(picked) = room;
        IF NOT has_key THEN
            keyless := functions.pick_oldest(
                target => pace.endpoint, has_key => false, due_after => pace.due_after, due_by => now(),
                room => room - cardinality(picked));
            picked := picked || keyless;
        ELSIF ordered THEN
            in_order := functions.pick_first_of_each_key(room => room - cardinality(picked), pace => pace);
            picked := picked || in_order.picked;
            pace := in_order.pace;
        ELSE
            -- These rows got their keys while the endpoint was still ordered.
            picked := picked || functions.pick_oldest(
                target => pace.endpoint, has_key => true, due_after => functions.manual_due_at(), due_by => now(),
                room => room - cardinality(picked));
        END IF;
    END LOOP;

    has_advanced := cardinality(picked) > 0 OR pace.key_cursor <> earlier_cursor;
    IF NOT has_advanced THEN
        RETURN;
    END IF;
    IF keyless IS NOT NULL THEN
        -- A second's margin leaves in view the rows that were made earlier and commit later.
        pace.due_after := least(
            now() - interval '1 s',
            (SELECT w.due_at - interval '1 us' FROM waiting w WHERE w.ctid = keyless[cardinality(keyless)]));
    END IF;
    IF is_full_search THEN
        -- Full searches take at most a twentieth of the time, however many ended rows they pass.
        pace.full_search_at := now() + greatest(interval '1 s', 20 * (clock_timestamp() - began));
        IF ordered THEN
            pace := functions.settle_positions(pace => pace);
        END IF;
    END IF;
END
$$;
