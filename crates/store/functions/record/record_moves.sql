-- Makes a batch of workers' moves (`m_`), and logs the attempts (`a_`) that led to them. Returns the indexes, from 1,
-- of the moves that took effect.
--
-- A move's kind is `retry`, `hold`, `skip`, or the status in which the delivery ends. A retry waits in its `m_place`.
-- A move's success (`s_`) is the attempt that `deliveries` can keep, or null. `a_move` is the index of the move of any
-- other attempt. `u_` counts all of the attempts by tenant and day.
CREATE FUNCTION functions.record_moves(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_kind text[],
    m_delay_ms bigint[], m_place text[], m_notice bytea[],
    s_at timestamptz[], s_profile bigint[], s_revision integer[], s_duration_ms integer[], s_status_code smallint[],
    s_signature text[], s_reply bytea[],
    a_move bigint[], a_at timestamptz[], a_profile bigint[], a_revision integer[], a_duration_ms integer[],
    a_status_code smallint[], a_truncated boolean[], a_trigger text[], a_signature text[], a_cause text[],
    a_error text[], a_reply bytea[],
    u_tenant text[], u_day integer[], u_attempts bigint[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    -- The log has no partition for an event that is older than this.
    oldest_kept CONSTANT bigint := (SELECT min(starts) FROM periods);
    effective bigint[];
    is_all_effective boolean;
BEGIN
    effective := functions.end_deliveries(
        m_endpoint => m_endpoint, m_stamp => m_stamp, m_resend => m_resend, m_generation => m_generation,
        m_kind => m_kind, s_at => s_at, s_profile => s_profile, s_revision => s_revision,
        s_duration_ms => s_duration_ms, s_status_code => s_status_code, s_signature => s_signature,
        s_reply => s_reply, oldest_kept => oldest_kept);
    IF m_kind && '{retry,hold}' THEN
        effective := effective || functions.postpone_deliveries(
            m_endpoint => m_endpoint, m_stamp => m_stamp, m_resend => m_resend, m_generation => m_generation,
            m_kind => m_kind, m_delay_ms => m_delay_ms, m_place => m_place);
    END IF;
    is_all_effective := cardinality(effective) = cardinality(m_kind);

    IF NOT is_all_effective OR 0 <> ANY (m_resend) THEN
        PERFORM functions.mark_delivered(
            m_endpoint => m_endpoint, m_stamp => m_stamp, m_resend => m_resend, m_kind => m_kind,
            effective => effective, oldest_kept => oldest_kept);
    END IF;

    IF 'exhausted' = ANY (m_kind) THEN
        INSERT INTO notices (type, data)
        SELECT 'pombo.delivery.exhausted', m.notice FROM unnest(m_notice) WITH ORDINALITY m (notice, n)
        WHERE m.notice IS NOT NULL AND m.n = ANY (effective);
    END IF;

    -- A row may be gone because its event was erased, so only a move that took effect keeps what the receiver said.
    IF a_move <> '{}' THEN
        INSERT INTO attempts (endpoint, stamp, at, profile, revision, duration_ms, status_code, truncated, trigger,
                              signature, cause, error, reply)
        SELECT m_endpoint[a.move], m_stamp[a.move], a.at, a.profile, a.revision, a.duration_ms, a.status_code,
               a.truncated, a.trigger, a.signature, a.cause, a.error,
               CASE WHEN is_all_effective OR a.move = ANY (effective) THEN a.reply END
        FROM (SELECT unnest(a_move), unnest(a_at), unnest(a_profile), unnest(a_revision), unnest(a_duration_ms),
                     unnest(a_status_code), unnest(a_truncated), unnest(a_trigger), unnest(a_signature),
                     unnest(a_cause), unnest(a_error), unnest(a_reply))
             a (move, at, profile, revision, duration_ms, status_code, truncated, trigger, signature, cause, error,
                reply)
        WHERE m_stamp[a.move] >= oldest_kept;
    END IF;
    INSERT INTO usage_increments (tenant, day, events, deliveries, attempts)
    SELECT unnest(u_tenant), date 'epoch' + unnest(u_day), 0, 0, unnest(u_attempts);

    IF NOT is_all_effective THEN
        -- A success that `deliveries` has already is of a call whose answer was lost, and which counted it too.
        INSERT INTO usage_increments (tenant, day, events, deliveries, attempts)
        SELECT (SELECT e.tenant FROM endpoints e WHERE e.key = s.endpoint), s.at AT TIME ZONE 'UTC', 0, 0, -1
        FROM unnest(m_endpoint, m_stamp, s_at) WITH ORDINALITY s (endpoint, stamp, at, n)
        WHERE s.at IS NOT NULL AND s.n <> ALL (effective) AND EXISTS (
            SELECT FROM deliveries d WHERE (d.endpoint, d.stamp, d.at) = (s.endpoint, s.stamp, s.at) OFFSET 0);

        -- The other successes came too late to end a row.
        INSERT INTO attempts (endpoint, stamp, at, profile, revision, duration_ms, status_code, truncated, trigger,
                              signature)
        SELECT s.endpoint, s.stamp, s.at, s.profile, s.revision, s.duration_ms, s.status_code, false, 'schedule',
               s.signature
        FROM unnest(m_endpoint, m_stamp, s_at, s_profile, s_revision, s_duration_ms, s_status_code, s_signature)
             WITH ORDINALITY s (endpoint, stamp, at, profile, revision, duration_ms, status_code, signature, n)
        WHERE s.at IS NOT NULL AND s.n <> ALL (effective) AND s.stamp >= oldest_kept AND NOT EXISTS (
            SELECT FROM deliveries d WHERE (d.endpoint, d.stamp, d.at) = (s.endpoint, s.stamp, s.at) OFFSET 0);
    END IF;
    RETURN effective;
END
$$;
