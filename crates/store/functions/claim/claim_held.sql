-- Leases an endpoint's held rows, for up to `most` requests. `request` numbers those from 0, `start_in_ms` says when
-- each may start, and `waited_ms` how long a row has been due.
--
-- With `paced`, claims take turns under a lock on the endpoint, which makes its limits hold across the fleet. The
-- arguments after `paced` are those limits, as `pombo_core::delivery::Pacing` describes them.
CREATE FUNCTION functions.claim_held(
    target bigint, most integer, lease_ms bigint, paced boolean,
    only_manual boolean DEFAULT false, ordered boolean DEFAULT false, max_in_flight integer DEFAULT NULL,
    spacing_ms float8 DEFAULT NULL, lookahead_ms bigint DEFAULT NULL, probe_interval_ms bigint DEFAULT NULL,
    batch_size integer DEFAULT NULL, batch_wait_ms bigint DEFAULT NULL
) RETURNS TABLE (
    stamp bigint, resend integer, generation integer, failures integer, manual boolean, unmatched boolean,
    version bigint, waited_ms float8, request integer, start_in_ms float8
) LANGUAGE plpgsql AS $$
DECLARE
    room integer := most;
    rows_per_request integer := 1;
    first_wait_ms float8 := 0;
    pace paces;
    in_flight record;
    allowance record;
    picked tid[];
    manual_rows integer;
    due record;
    is_pace_changed boolean := false;
    tenant_version bigint;
    gate_open_since timestamptz;
BEGIN
    -- 1. Find how many requests the limits leave room for.
    IF paced AND NOT functions.try_lock_endpoint(target => target) THEN
        RETURN;
    END IF;
    pace := functions.read_pace(target => target);
    IF max_in_flight IS NOT NULL THEN
        in_flight := functions.count_in_flight(pace => pace, batch_size => coalesce(batch_size, 1));
        room := least(room, max_in_flight - in_flight.requests);
        pace.first_turn := in_flight.first_turn;
    END IF;
    IF spacing_ms IS NOT NULL THEN
        allowance := functions.rate_allowance(
            next_start => pace.next_start, at => clock_timestamp(), spacing_ms => spacing_ms,
            lookahead_ms => lookahead_ms);
        room := least(room, allowance.starts);
        first_wait_ms := allowance.first_wait_ms;
    END IF;
    IF room <= 0 THEN
        RETURN;
    END IF;

    -- 2. Pick the rows: the manual ones first, and then whatever else the gate allows.
    picked := functions.pick_manual(target => target, room => room);
    manual_rows := cardinality(picked);
    IF only_manual THEN
        room := manual_rows;
    ELSIF probe_interval_ms IS NOT NULL THEN
        IF (SELECT g.awaits_probe FROM functions.endpoint_gates() g WHERE g.key = target) THEN
            room := manual_rows;
        ELSE
            room := least(room, manual_rows + 1);
        END IF;
        -- Half of the probes are of the newest event, in case the receiver fails only on the older ones.
        IF room > manual_rows AND random() < 0.5 THEN
            picked := picked || functions.pick_newest(target => target);
        END IF;
    ELSIF batch_size IS NOT NULL AND manual_rows > 0 THEN
        -- A manual row is a request of its own, and batches are left to the next claim.
        room := manual_rows;
    ELSIF batch_size IS NOT NULL THEN
        rows_per_request := batch_size;
        room := functions.rows_for_batches(
            target => target, batches => room, batch_size => batch_size, wait_ms => batch_wait_ms);
    END IF;
    IF cardinality(picked) < room THEN
        due := functions.pick_due(room => room - cardinality(picked), ordered => ordered, pace => pace);
        picked := picked || due.picked;
        pace := due.pace;
        is_pace_changed := due.has_advanced;
    END IF;

    -- 3. Leave the next claim what it must know.
    IF spacing_ms IS NOT NULL AND cardinality(picked) > 0 THEN
        pace.next_start := functions.next_start(
            at => clock_timestamp(), first_wait_ms => first_wait_ms, spacing_ms => spacing_ms,
            starts => (cardinality(picked) - 1) / rows_per_request + 1);
    END IF;
    IF paced AND (is_pace_changed OR cardinality(picked) > 0) THEN
        PERFORM functions.save_pace(pace => pace);
    ELSIF is_pace_changed AND cardinality(picked) = room THEN
        -- An endpoint with no limits needs a pace only for the bounds, and so only while more rows are left.
        PERFORM functions.try_save_pace(pace => pace);
    END IF;
    IF probe_interval_ms IS NOT NULL AND cardinality(picked) > manual_rows THEN
        UPDATE endpoints SET next_probe_at = now() + probe_interval_ms * interval '1 ms' WHERE key = target;
    END IF;
    IF cardinality(picked) = 0 THEN
        RETURN;
    END IF;

    -- 4. Lease the rows.
    SELECT v.version INTO tenant_version
    FROM endpoints e, functions.tenant_version(tenant => e.tenant) v WHERE e.key = target;
    IF NOT paced THEN
        -- Only the wait at an open gate counts as lag.
        SELECT g.open_since INTO gate_open_since FROM functions.endpoint_gates() g WHERE g.key = target;
    END IF;
    RETURN QUERY
        UPDATE waiting w
        SET place = CASE WHEN paced THEN 'paced' ELSE 'leased' END,
            turn = pace.turn,
            generation = w.generation + 1,
            due_at = now() + lease_ms * interval '1 ms'
        FROM unnest(picked) WITH ORDINALITY p (tid, n), waiting was
        WHERE w.ctid = p.tid AND was.ctid = p.tid
        RETURNING w.stamp, w.resend, w.generation, w.failures, w.manual, w.unmatched, tenant_version,
                  date_part('epoch', now() - greatest(was.due_at, gate_open_since)) * 1000,
                  ((p.n - 1) / rows_per_request)::integer,
                  first_wait_ms + (p.n - 1) / rows_per_request * coalesce(spacing_ms, 0);
END
$$;
