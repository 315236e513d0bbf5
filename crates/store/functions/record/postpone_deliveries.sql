-- Makes the moves after which a row still waits: `retry` and `hold`. Returns the indexes, from 1, of the moves that
-- took effect.
CREATE FUNCTION functions.postpone_deliveries(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_kind text[],
    m_delay_ms bigint[], m_place text[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    effective bigint[];
BEGIN
    WITH moved AS (
        UPDATE waiting w
        SET generation = w.generation + 1,
            failures = w.failures + (m.kind = 'retry')::integer,
            unmatched = w.unmatched AND m.kind = 'hold',
            place = CASE m.kind WHEN 'retry' THEN m.place ELSE 'held' END,
            due_at = coalesce(now() + m.delay_ms * interval '1 ms',
                              functions.held_due_at(manual => w.manual, due_at => w.due_at))
        FROM unnest(m_endpoint, m_stamp, m_resend, m_generation, m_kind, m_delay_ms, m_place) WITH ORDINALITY
             m (endpoint, stamp, resend, generation, kind, delay_ms, place, n)
        WHERE w.endpoint = ANY (ARRAY[m.endpoint]) AND m.kind IN ('retry', 'hold')
          AND (w.stamp, w.resend, w.generation) = (m.stamp, m.resend, m.generation)
        RETURNING m.n
    )
    SELECT coalesce(array_agg(n), '{}') INTO effective FROM moved;
    RETURN effective;
END
$$;
