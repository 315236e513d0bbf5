-- A rate limit spaces the starts of requests `spacing_ms` apart. These functions read no clock and no table.

-- How many starts a claim that is made at `at` may hand out, up to `lookahead_ms` ahead, and how long the first of them
-- must wait.
CREATE FUNCTION functions.rate_allowance(
    next_start timestamptz, at timestamptz, spacing_ms float8, lookahead_ms bigint,
    OUT starts integer, OUT first_wait_ms float8
) LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    first_wait_ms := greatest(0, extract(epoch FROM next_start - at) * 1000);
    starts := greatest(0, floor((lookahead_ms - first_wait_ms) / spacing_ms) + 1);
END
$$;

-- The earliest start that is left, once a claim has handed out `starts` of its allowance.
CREATE FUNCTION functions.next_start(at timestamptz, first_wait_ms float8, starts integer, spacing_ms float8)
RETURNS timestamptz LANGUAGE sql STABLE
RETURN at + (first_wait_ms + starts * spacing_ms) * interval '1 ms';
