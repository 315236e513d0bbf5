-- A plan must hold whatever size the tables had at the time, and `waiting` is often empty just before a burst. The
-- settings below leave only index scans and nested loops. To keep the planner from reading a whole
-- index in the outer loop, a read looks each row up in a subquery, with LIMIT or OFFSET. A write cannot, so it
-- matches the index's first column with `= ANY (ARRAY[x])`, which no scan can serve but one for that `x`.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{accept,vouch,claim,settle,load_events,held_endpoints,take,recover}'::text[] LOOP
        EXECUTE format(
            'ALTER FUNCTION functions.%I SET plan_cache_mode = force_generic_plan SET jit = off
             SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
             SET enable_material = off', name);
    END LOOP;
END
$$;
