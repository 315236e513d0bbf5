-- Moves rows on, and logs the attempts that led there. Returns the indexes, from 1, of the moves that took effect.
-- A step is `retry`, `hold`, `skip`, or a final status. A retry waits in its `m_place`.
CREATE FUNCTION functions.settle(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_step text[],
    m_delay_ms bigint[], m_place text[], m_notice bytea[],
    a_move bigint[], a_at timestamptz[], a_profile bigint[], a_revision integer[], a_duration_ms integer[],
    a_status_code smallint[], a_truncated boolean[], a_trigger text[], a_signature text[], a_cause text[],
    a_error text[], a_response bytea[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    oldest bigint := (SELECT min(starts) FROM periods);
    won bigint[];
    all_won boolean;
BEGIN
    -- A success counts whoever holds the row by now: that spares the receiver a duplicate.
    WITH ended AS (
        DELETE FROM waiting w
        USING unnest(m_endpoint, m_stamp, m_resend, m_generation, m_step) WITH ORDINALITY
              m (endpoint, stamp, resend, generation, step, n)
        WHERE w.endpoint = ANY (ARRAY[m.endpoint]) AND (w.stamp, w.resend) = (m.stamp, m.resend)
          AND m.step NOT IN ('retry', 'hold') AND (m.step = 'delivered' OR w.generation = m.generation)
        RETURNING m.endpoint, m.stamp, m.step, m.n, w.generation,
                  m.resend = 0 AND m.stamp >= oldest AND m.step <> 'skip' AS is_logged
    ), filed AS (
        INSERT INTO deliveries SELECT endpoint, stamp, step FROM ended WHERE is_logged AND generation = 0
    ), filed_with_care AS (
        -- A row is there already only if a resend succeeded while a replay was reopening the delivery. Looking for
        -- it doubles the cost, and a replay never starts at generation 0.
        INSERT INTO deliveries SELECT endpoint, stamp, step FROM ended WHERE is_logged AND generation <> 0
        ON CONFLICT DO NOTHING
    )
    SELECT coalesce(array_agg(n), '{}') INTO won FROM ended;

    IF m_step && '{retry,hold}' THEN
        WITH moved AS (
            UPDATE waiting w
            SET generation = w.generation + 1,
                failures = w.failures + (m.step = 'retry')::integer,
                unmatched = w.unmatched AND m.step <> 'retry',
                place = CASE m.step WHEN 'retry' THEN m.place ELSE 'held' END,
                due_at = coalesce(now() + m.delay_ms * interval '1 ms', functions.held_due_at(w.manual, w.due_at))
            FROM unnest(m_endpoint, m_stamp, m_resend, m_generation, m_step, m_delay_ms, m_place) WITH ORDINALITY
                 m (endpoint, stamp, resend, generation, step, delay_ms, place, n)
            WHERE w.endpoint = ANY (ARRAY[m.endpoint]) AND m.step IN ('retry', 'hold')
              AND (w.stamp, w.resend, w.generation) = (m.stamp, m.resend, m.generation)
            RETURNING m.n
        )
        SELECT won || array_agg(n) INTO won FROM moved;
    END IF;
    all_won := cardinality(won) = cardinality(m_step);

    -- A resend that succeeds ends the delivery itself, and so does a success whose row was already gone.
    IF NOT all_won OR 0 <> ANY (m_resend) THEN
        -- The `+ 0` keeps the planner from scanning the whole index for that column alone.
        DELETE FROM waiting w USING unnest(m_endpoint, m_stamp, m_resend, m_step) m (endpoint, stamp, resend, step)
        WHERE w.endpoint = ANY (ARRAY[m.endpoint]) AND (w.stamp, w.resend + 0) = (m.stamp, 0)
          AND m.step = 'delivered' AND m.resend <> 0;
        INSERT INTO deliveries
        SELECT DISTINCT endpoint, stamp, 'delivered'
        FROM unnest(m_endpoint, m_stamp, m_resend, m_step) WITH ORDINALITY m (endpoint, stamp, resend, step, n)
        WHERE step = 'delivered' AND stamp >= oldest AND (resend <> 0 OR n <> ALL (won))
        ON CONFLICT (endpoint, stamp) DO UPDATE SET status = 'delivered';
    END IF;

    IF 'exhausted' = ANY (m_step) THEN
        INSERT INTO notices (type, data)
        SELECT 'pombo.delivery.exhausted', m.notice FROM unnest(m_notice) WITH ORDINALITY m (notice, n)
        WHERE m.notice IS NOT NULL AND m.n = ANY (won);
    END IF;

    -- A row may be gone because its event was erased, so only a move that took effect keeps what the receiver said:
    -- its response, and the Location that a redirect's error quotes.
    INSERT INTO attempts
    SELECT m_endpoint[a.move], m_stamp[a.move], a.at, a.profile, a.revision, a.duration_ms, a.status_code,
           a.truncated, a.trigger, a.signature, a.cause,
           CASE WHEN all_won OR a.cause <> 'redirect' OR a.move = ANY (won) THEN a.error END,
           CASE WHEN all_won OR a.move = ANY (won) THEN a.response END
    FROM (SELECT unnest(a_move), unnest(a_at), unnest(a_profile), unnest(a_revision), unnest(a_duration_ms),
                 unnest(a_status_code), unnest(a_truncated), unnest(a_trigger), unnest(a_signature),
                 unnest(a_cause), unnest(a_error), unnest(a_response))
         a (move, at, profile, revision, duration_ms, status_code, truncated, trigger, signature, cause, error,
            response)
    WHERE m_stamp[a.move] >= oldest;
    RETURN won;
END
$$;
