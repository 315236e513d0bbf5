-- Makes the moves that end a row, and files each ended delivery in the log, with the success (`s_`) that ended it.
-- Returns the indexes, from 1, of the moves that took effect.
CREATE FUNCTION functions.end_deliveries(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_kind text[],
    s_at timestamptz[], s_profile bigint[], s_revision integer[], s_duration_ms integer[], s_status_code smallint[],
    s_signature text[], s_reply bytea[],
    oldest_kept bigint
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    effective bigint[];
BEGIN
    WITH ended AS (
        DELETE FROM waiting w
        USING (SELECT unnest(m_endpoint), unnest(m_stamp), unnest(m_resend), unnest(m_generation), unnest(m_kind),
                      unnest(s_at), unnest(s_profile), unnest(s_revision), unnest(s_duration_ms),
                      unnest(s_status_code), unnest(s_signature), unnest(s_reply),
                      generate_series(1, cardinality(m_kind)))
              m (endpoint, stamp, resend, generation, kind, at, profile, revision, duration_ms, status_code,
                 signature, reply, n)
        WHERE w.endpoint = ANY (ARRAY[m.endpoint]) AND (w.stamp, w.resend) = (m.stamp, m.resend)
          AND m.kind IN ('delivered', 'exhausted', 'canceled', 'skip')
          -- A success counts at any generation, which spares the receiver a duplicate.
          AND (m.kind = 'delivered' OR w.generation = m.generation)
        RETURNING m.*, w.generation AS row_generation,
                  m.resend = 0 AND m.kind <> 'skip' AND m.stamp >= oldest_kept AS is_logged
    ), filed_unmoved AS (
        -- The log has a row already only if a resend succeeded while a replay was reopening the delivery. A replay
        -- never starts at generation 0, so most rows are spared the search for a conflict.
        INSERT INTO deliveries (endpoint, stamp, status, at, profile, revision, duration_ms, status_code, signature,
                                reply)
        SELECT endpoint, stamp, kind, at, profile, revision, duration_ms, status_code, signature, reply
        FROM ended WHERE is_logged AND row_generation = 0
    ), filed_others AS (
        INSERT INTO deliveries AS d (endpoint, stamp, status, at, profile, revision, duration_ms, status_code,
                                     signature, reply)
        SELECT endpoint, stamp, kind, at, profile, revision, duration_ms, status_code, signature, reply
        FROM ended WHERE is_logged AND row_generation <> 0
        ON CONFLICT (endpoint, stamp) DO UPDATE
        SET at = excluded.at, profile = excluded.profile, revision = excluded.revision,
            duration_ms = excluded.duration_ms, status_code = excluded.status_code, signature = excluded.signature,
            reply = excluded.reply
        WHERE d.at IS NULL
    )
    SELECT coalesce(array_agg(n::bigint), '{}') INTO effective FROM ended;
    RETURN effective;
END
$$;

-- Marks as delivered the deliveries whose success ended no row of their own: a resend succeeded, or a request
-- succeeded after its delivery had been canceled or exhausted.
CREATE FUNCTION functions.mark_delivered(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_kind text[], effective bigint[], oldest_kept bigint
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- The `+ 0` keeps the planner from scanning the whole index for that column alone.
    DELETE FROM waiting w USING unnest(m_endpoint, m_stamp, m_resend, m_kind) m (endpoint, stamp, resend, kind)
    WHERE w.endpoint = ANY (ARRAY[m.endpoint]) AND (w.stamp, w.resend + 0) = (m.stamp, 0)
      AND m.kind = 'delivered' AND m.resend <> 0;

    INSERT INTO deliveries (endpoint, stamp, status)
    SELECT DISTINCT endpoint, stamp, 'delivered'
    FROM unnest(m_endpoint, m_stamp, m_resend, m_kind) WITH ORDINALITY m (endpoint, stamp, resend, kind, n)
    WHERE kind = 'delivered' AND stamp >= oldest_kept AND (resend <> 0 OR n <> ALL (effective))
    ON CONFLICT (endpoint, stamp) DO UPDATE SET status = 'delivered';
END
$$;
