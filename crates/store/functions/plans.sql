-- Pins the plans of the functions that Rust calls on the delivery path, and so of those that they call.
--
-- A plan must hold whatever size the tables had at the time, and `waiting` is often empty just before a burst. The
-- settings below leave only index scans and nested loops. To keep the planner from reading a whole index in the outer
-- loop, a read looks each row up in a subquery, with LIMIT or OFFSET. A write cannot, so it matches the index's first
-- column with `= ANY (ARRAY[x])`, which no scan can serve but one for that `x`.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'accept', 'check_unclaimed', 'claim_queued', 'claim_held', 'due_endpoints', 'errands', 'load_events',
        'newest_events', 'oldest_events', 'record_moves', 'replaceable_events', 'sweep'
    ] LOOP
        EXECUTE format(
            'ALTER FUNCTION functions.%I SET plan_cache_mode = force_generic_plan SET jit = off
             SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
             SET enable_material = off', name);
    END LOOP;
END
$$;
