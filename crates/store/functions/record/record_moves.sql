-- Makes a batch of workers' moves (`m_`), and logs the attempts (`a_`) that led to them. Returns the indexes, from 1,
-- of the moves that took effect.
--
-- A move's kind is `retry`, `hold`, `skip`, or the status in which the delivery ends. A retry waits in its `m_place`.
-- `a_move` is the index of an attempt's move.
CREATE FUNCTION functions.record_moves(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_kind text[],
    m_delay_ms bigint[], m_place text[], m_notice bytea[],
    a_move bigint[], a_at timestamptz[], a_profile bigint[],
    a_revision integer[], a_duration_ms integer[], a_status_code smallint[],
    a_truncated boolean[], a_trigger text[], a_signature text[],
    a_cause text[], a_error text[], a_response bytea[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    -- The log has no partition for an event that is older than this.
    oldest_kept CONSTANT bigint := (SELECT min(starts) FROM periods);
    effective bigint[];
    is_all_effective boolean;
BEGIN
    effective := functions.end_deliveries(
        m_endpoint => m_endpoint, m_stamp => m_stamp, m_resend => m_resend, m_generation => m_generation,
        m_kind => m_kind, oldest_kept => oldest_kept);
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
    INSERT INTO attempts (endpoint, stamp, at, profile, revision, duration_ms, status_code, truncated, trigger,
                          signature, cause, error, response)
    SELECT m_endpoint[a.move], m_stamp[a.move], a.at, a.profile, a.revision, a.duration_ms, a.status_code,
           a.truncated, a.trigger, a.signature, a.cause,
           CASE WHEN is_all_effective OR a.move = ANY (effective) OR NOT functions.quotes_receiver(cause => a.cause)
                THEN a.error END,
           CASE WHEN is_all_effective OR a.move = ANY (effective) THEN a.response END
    FROM (SELECT unnest(a_move), unnest(a_at), unnest(a_profile), unnest(a_revision), unnest(a_duration_ms),
                 unnest(a_status_code), unnest(a_truncated), unnest(a_trigger), unnest(a_signature),
                 unnest(a_cause), unnest(a_error), unnest(a_response))
         a (move, at, profile, revision, duration_ms, status_code, truncated, trigger, signature, cause, error,
            response)
    WHERE m_stamp[a.move] >= oldest_kept;
    RETURN effective;
END
$$;
