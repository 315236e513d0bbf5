-- The statements that every delivery passes through. Each takes a whole group, as one array for each column.
--
-- They are functions so that Postgres plans them once, also behind a pooler that has no prepared statements.
--
-- A plan must hold whatever size the tables had at the time, and `waiting` is often empty just before a burst. The
-- settings at the end of this file leave only index scans and nested loops. To keep the planner from reading a whole
-- index in the outer loop, a read looks each row up in a subquery, with LIMIT or OFFSET. A write cannot, so it
-- matches the index's first column with `= ANY (ARRAY[x])`, which no scan can serve but one for that `x`.

-- Stores events and their deliveries, or stores nothing and returns what stood in the way.
CREATE FUNCTION accept(
    fleet_version bigint, v_tenant text[], v_version bigint[], api_key text[], k_tenant text[], k_id text[],
    k_stamp_in_id bigint[], e_id_holds_stamp boolean[],
    e_stamp bigint[], e_created_at timestamptz[], e_deliver_at timestamptz[], e_tenant text[], e_id text[],
    e_type text[], e_ordering_key text[], e_subjects text[], e_traceparent text[], e_context bytea[], e_data bytea[],
    d_endpoint bigint[], d_stamp bigint[], d_due_at timestamptz[], d_place text[], d_ordering_key text[]
) RETURNS TABLE (obstacle text, name text, number bigint) LANGUAGE plpgsql AS $$
DECLARE
    fleet_now bigint := (SELECT f.version FROM fleet f WHERE f.singleton);
    is_blocked boolean := (fleet_now <> fleet_version) IS TRUE;
BEGIN
    -- To start a plan costs more than to run it, so a check that few groups need is a statement of its own.
    IF is_blocked THEN
        RETURN QUERY SELECT 'catalogue', '', fleet_now;
    END IF;
    RETURN QUERY
        SELECT 'tenant', v.tenant, fleet_now + coalesce(t.version, 0)
        FROM unnest(v_tenant, v_version) v (tenant, version)
        LEFT JOIN LATERAL (SELECT version FROM tenants WHERE id = v.tenant LIMIT 1) t ON true
        WHERE fleet_now + coalesce(t.version, 0) <> v.version;
    is_blocked := is_blocked OR FOUND;
    IF api_key <> '{}' THEN
        RETURN QUERY
            SELECT 'key', k.id, 0::bigint FROM unnest(api_key) k (id)
            WHERE NOT EXISTS (SELECT FROM api_keys a WHERE a.id = k.id);
        is_blocked := is_blocked OR FOUND;
    END IF;
    IF 0 < ANY (k_stamp_in_id) THEN
        RETURN QUERY
            SELECT 'id', k.tenant, e.stamp FROM unnest(k_tenant, k_id, k_stamp_in_id) k (tenant, id, stamp),
            LATERAL (SELECT stamp FROM events WHERE (tenant, stamp, id) = (k.tenant, k.stamp, k.id) LIMIT 1) e;
        is_blocked := is_blocked OR FOUND;
    END IF;
    IF k_id <> '{}' THEN
        RETURN QUERY
            SELECT 'id', k.tenant, i.stamp FROM unnest(k_tenant, k_id) k (tenant, id),
            LATERAL (SELECT stamp FROM event_ids WHERE (tenant, id) = (k.tenant, k.id) LIMIT 1) i;
        is_blocked := is_blocked OR FOUND;
    END IF;
    IF is_blocked THEN
        RETURN;
    END IF;

    IF false = ANY (e_id_holds_stamp) THEN
        INSERT INTO event_ids
        SELECT e.stamp, e.tenant, e.id FROM unnest(e_stamp, e_tenant, e_id, e_id_holds_stamp) e (stamp, tenant, id, holds)
        WHERE NOT e.holds;
    END IF;
    -- In the select list `unnest` streams, where in FROM it would first copy every payload.
    INSERT INTO events
    SELECT unnest(e_stamp), unnest(e_created_at), unnest(e_deliver_at), unnest(e_tenant), unnest(e_id),
           unnest(e_type), unnest(e_ordering_key), string_to_array(unnest(e_subjects), E'\n'),
           unnest(e_traceparent), unnest(e_context), unnest(e_data);
    INSERT INTO waiting (endpoint, stamp, due_at, place, ordering_key, position)
    SELECT d.endpoint, d.stamp, coalesce(d.due_at, now()), d.place, d.ordering_key,
           CASE WHEN d.ordering_key IS NOT NULL THEN nextval('waiting_positions') END
    FROM (SELECT unnest(d_endpoint), unnest(d_stamp), unnest(d_due_at), unnest(d_place), unnest(d_ordering_key))
         d (endpoint, stamp, due_at, place, ordering_key);
END
$$;

-- Of these first attempts, returns the indexes, from 1, of those that something has touched or that are older than
-- `within_ms`, and the version of each of the tenants. It writes nothing, so it waits for no disk.
CREATE FUNCTION vouch(
    v_endpoint bigint[], v_stamp bigint[], within_ms bigint, v_tenant text[], OUT doubtful bigint[], OUT versions bigint[]
) LANGUAGE plpgsql AS $$
DECLARE
    due_after timestamptz := now() - within_ms * interval '1 ms';
BEGIN
    doubtful := ARRAY(
        SELECT v.n FROM unnest(v_endpoint, v_stamp) WITH ORDINALITY v (endpoint, stamp, n)
        WHERE NOT EXISTS (SELECT FROM waiting w
                          WHERE (w.endpoint, w.stamp, w.resend, w.generation) = (v.endpoint, v.stamp, 0, 0)
                            AND w.due_at > due_after OFFSET 0));
    versions := ARRAY(
        SELECT f.version + coalesce((SELECT version FROM tenants WHERE id = v.tenant), 0)
        FROM unnest(v_tenant) WITH ORDINALITY v (tenant, n) JOIN fleet f ON f.singleton ORDER BY v.n);
END
$$;

-- Leases the rows that are still at the given generation. Returns their indexes, from 1, and then a row for each
-- endpoint with its tenant's version.
CREATE FUNCTION claim(
    c_endpoint bigint[], c_stamp bigint[], c_resend integer[], c_generation integer[], c_lease_ms bigint[]
) RETURNS TABLE (n bigint, failures integer, endpoint bigint, version bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        UPDATE waiting w
        SET place = 'leased', generation = w.generation + 1, due_at = now() + c.lease_ms * interval '1 ms'
        FROM unnest(c_endpoint, c_stamp, c_resend, c_generation, c_lease_ms) WITH ORDINALITY
             c (endpoint, stamp, resend, generation, lease_ms, n)
        WHERE w.endpoint = ANY (ARRAY[c.endpoint])
          AND (w.stamp, w.resend, w.generation) = (c.stamp, c.resend, c.generation)
        RETURNING c.n, w.failures, w.endpoint, NULL::bigint;
    RETURN QUERY
        SELECT NULL::bigint, NULL::integer, g.key, g.version FROM endpoint_gates g WHERE g.key = ANY (c_endpoint);
END
$$;

-- When a row that joins the held ones is due. A queued row keeps its turn, and a leased one goes to the back.
CREATE FUNCTION held_due_at(manual boolean, due_at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN CASE WHEN manual THEN timestamptz 'epoch' ELSE least(due_at, now()) END;

-- Moves rows on, and logs the attempts that led there. Returns the indexes, from 1, of the moves that took effect.
-- A step is `retry`, `hold`, or a final status.
CREATE FUNCTION settle(
    m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_step text[],
    m_delay_ms bigint[], m_notice bytea[],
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
        RETURNING m.endpoint, m.stamp, m.step, m.n, m.resend = 0 AND m.stamp >= oldest AS is_logged, w.generation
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
                place = CASE m.step WHEN 'retry' THEN 'live' ELSE 'held' END,
                due_at = coalesce(now() + m.delay_ms * interval '1 ms', held_due_at(w.manual, w.due_at))
            FROM unnest(m_endpoint, m_stamp, m_resend, m_generation, m_step, m_delay_ms) WITH ORDINALITY
                 m (endpoint, stamp, resend, generation, step, delay_ms, n)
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

-- Of an event that is larger than `most_bytes`, gives the size and no payload.
CREATE FUNCTION load_events(e_tenant text[], e_stamp bigint[], most_bytes integer) RETURNS TABLE (
    tenant text, stamp bigint, id text, type text, created_at timestamptz, traceparent text, bytes integer,
    context bytea, data bytea
) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        SELECT e.tenant, e.stamp, e.id, e.type, e.created_at, e.traceparent, e.bytes,
               CASE WHEN e.bytes <= most_bytes THEN e.context END, CASE WHEN e.bytes <= most_bytes THEN e.data END
        FROM unnest(e_tenant, e_stamp) wanted (tenant, stamp), LATERAL (
            SELECT e.*, coalesce(octet_length(e.data), 0) + coalesce(octet_length(e.context), 0) AS bytes
            FROM events e WHERE (e.tenant, e.stamp) = (wanted.tenant, wanted.stamp) LIMIT 1
        ) e;
END
$$;

-- The endpoints that have a held row which may go now. It reads one index entry for each endpoint.
CREATE FUNCTION held_endpoints() RETURNS TABLE (endpoint bigint, tenant text, version bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        WITH RECURSIVE earliest (endpoint, keyed, due_at) AS (
            SELECT 0::bigint, false, timestamptz 'infinity'
            UNION ALL
            SELECT next.* FROM earliest e, LATERAL (
                SELECT w.endpoint, w.ordering_key IS NOT NULL, w.due_at FROM waiting w
                WHERE w.place = 'held' AND (w.endpoint, w.ordering_key IS NOT NULL) > (e.endpoint, e.keyed)
                ORDER BY 1, 2, 3 LIMIT 1
            ) next
        )
        SELECT DISTINCT g.key, g.tenant::text, g.version
        FROM earliest e, LATERAL (
            SELECT g.*, p.circuit_opened_at IS NOT NULL AND p.next_probe_at > now() AS awaits_probe
            FROM endpoint_gates g JOIN endpoints p USING (key) WHERE g.key = e.endpoint LIMIT 1
        ) g
        WHERE e.due_at <= CASE WHEN g.closed OR g.awaits_probe THEN timestamptz 'epoch' ELSE now() END;
END
$$;

-- Locks and returns an endpoint's held rows that have no ordering key, or those that have one.
CREATE FUNCTION due_rows(target bigint, keyed boolean, due_after timestamptz, due_by timestamptz, room integer)
RETURNS tid[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM waiting
        WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = keyed
          AND due_at > due_after AND due_at <= due_by
        ORDER BY due_at LIMIT room FOR UPDATE SKIP LOCKED);
END
$$;

-- Locks and returns the first row of each ordering key, where that row is held. The keys take turns, and one call
-- looks at a bounded number of them.
CREATE FUNCTION due_heads(target bigint, room integer) RETURNS tid[] LANGUAGE plpgsql AS $$
DECLARE
    began text COLLATE "C" := (SELECT key_cursor FROM endpoints WHERE key = target);
    latest text COLLATE "C" := began;
    wrapped boolean := false;
    head record;
    saw_all boolean := false;
    heads tid[] := '{}';
BEGIN
    FOR looked IN 1..room + 500 LOOP
        EXIT WHEN cardinality(heads) >= room;
        SELECT ctid, ordering_key, place INTO head FROM waiting
        WHERE endpoint = target AND ordering_key > latest ORDER BY ordering_key, position LIMIT 1;
        IF NOT FOUND AND NOT wrapped THEN
            SELECT true, '' INTO wrapped, latest;
            CONTINUE;
        END IF;
        saw_all := NOT FOUND OR (wrapped AND head.ordering_key > began);
        EXIT WHEN saw_all;
        latest := head.ordering_key;
        IF head.place = 'held' THEN
            heads := heads || ARRAY(SELECT ctid FROM waiting WHERE ctid = head.ctid FOR UPDATE SKIP LOCKED);
        END IF;
    END LOOP;
    IF NOT saw_all AND cardinality(heads) < room THEN
        -- Many keys are blocked, and a new event of a free one should not wait for its turn behind them.
        heads := heads || ARRAY(
            SELECT w.ctid FROM (
                SELECT ctid AS tid FROM waiting
                WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = true
                ORDER BY due_at DESC LIMIT 500
            ) newest JOIN waiting w ON w.ctid = newest.tid
            WHERE w.ctid <> ALL (heads) AND NOT EXISTS (
                SELECT FROM waiting earlier WHERE earlier.endpoint = target
                AND earlier.ordering_key = w.ordering_key AND earlier.position < w.position)
            LIMIT room - cardinality(heads) FOR UPDATE OF w SKIP LOCKED);
    END IF;
    UPDATE endpoints SET key_cursor = latest WHERE key = target AND key_cursor <> latest;
    RETURN heads;
END
$$;

-- Leases up to `room` of an endpoint's held rows. `wait_ms` says when each may start.
--
-- With `paced`, callers take turns under a lock on the endpoint, which is what makes its limits fleet-wide.
-- `closed` leaves only manual rows, and `probe_ms` leaves those and one other row that often.
CREATE FUNCTION take(
    target bigint, room integer, lease_ms bigint, paced boolean, closed boolean, ordered boolean,
    max_in_flight integer, spacing_ms float8, probe_ms bigint
) RETURNS TABLE (
    stamp bigint, resend integer, generation integer, failures integer, manual boolean, version bigint,
    waited_ms float8, wait_ms float8
) LANGUAGE plpgsql AS $$
DECLARE
    -- Longer than a worker's pause between two looks, so that no slot of the rate goes unused.
    lookahead_ms CONSTANT float8 := 300;
    first_ms float8 := 0;
    may_probe boolean;
    picked tid[];
    gate record;
    manual_rows integer;
    keyed boolean := random() < 0.5;  -- so that neither kind of row starves the other
BEGIN
    IF paced THEN
        SELECT greatest(0, extract(epoch FROM next_slot - clock_timestamp()) * 1000),
               (next_probe_at > now()) IS NOT TRUE
        INTO first_ms, may_probe FROM endpoints WHERE key = target FOR NO KEY UPDATE SKIP LOCKED;
        IF NOT FOUND THEN
            RETURN;
        END IF;
        IF max_in_flight IS NOT NULL THEN
            SELECT least(room, max_in_flight - count(*)) INTO room
            FROM waiting WHERE place = 'paced' AND endpoint = target;
        END IF;
        IF spacing_ms IS NULL THEN
            first_ms := 0;
        END IF;
        room := greatest(0, least(room, floor((lookahead_ms - first_ms) / spacing_ms) + 1));
    END IF;

    picked := due_rows(target, false, '-infinity', 'epoch', room);
    manual_rows := cardinality(picked);
    IF closed THEN
        room := manual_rows;
    ELSIF probe_ms IS NOT NULL THEN
        room := least(room, manual_rows + may_probe::integer);
        -- Half of the probes are of an event that has just come, in case the receiver fails only on the others.
        IF room > manual_rows AND random() < 0.5 THEN
            picked := picked || ARRAY(
                SELECT w.ctid FROM (SELECT ctid AS tid FROM waiting n WHERE n.endpoint = target
                                    ORDER BY n.stamp DESC LIMIT 1) newest JOIN waiting w ON w.ctid = newest.tid
                WHERE (w.place, w.generation, w.manual) = ('held', 0, false) AND w.ordering_key IS NULL AND w.due_at <= now()
                FOR UPDATE OF w SKIP LOCKED);
        END IF;
    END IF;
    FOREACH keyed IN ARRAY ARRAY[keyed, NOT keyed] LOOP
        EXIT WHEN cardinality(picked) = room;
        picked := picked || CASE WHEN keyed AND ordered THEN due_heads(target, room - cardinality(picked))
                                 ELSE due_rows(target, keyed, 'epoch', now(), room - cardinality(picked)) END;
    END LOOP;
    IF cardinality(picked) = 0 THEN
        RETURN;
    END IF;

    IF spacing_ms IS NOT NULL THEN
        UPDATE endpoints
        SET next_slot = clock_timestamp() + (first_ms + cardinality(picked) * spacing_ms) * interval '1 ms'
        WHERE key = target;
    END IF;
    IF probe_ms IS NOT NULL AND cardinality(picked) > manual_rows THEN
        UPDATE endpoints SET next_probe_at = now() + probe_ms * interval '1 ms' WHERE key = target;
    END IF;
    SELECT g.version, g.open_since INTO gate FROM endpoint_gates g WHERE g.key = target;
    RETURN QUERY
        UPDATE waiting w
        SET place = CASE WHEN paced THEN 'paced' ELSE 'leased' END,
            generation = w.generation + 1,
            due_at = now() + lease_ms * interval '1 ms'
        FROM unnest(picked) WITH ORDINALITY p (tid, n), waiting was
        WHERE w.ctid = p.tid AND was.ctid = p.tid
        RETURNING w.stamp, w.resend, w.generation, w.failures, w.manual, gate.version,
                  date_part('epoch', now() - greatest(was.due_at, gate.open_since)) * 1000,
                  first_ms + (p.n - 1) * coalesce(spacing_ms, 0);
END
$$;

-- Holds rows whose job or worker is gone, so that they are taken like any other held row.
CREATE FUNCTION recover(lost_from text, due_before timestamptz, most integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    recovered bigint;
BEGIN
    UPDATE waiting SET place = 'held', generation = generation + 1, due_at = held_due_at(manual, due_at)
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM waiting WHERE place <> 'held' AND place = lost_from AND due_at < due_before
        ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS recovered = ROW_COUNT;
    RETURN recovered;
END
$$;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{accept,vouch,claim,settle,load_events,held_endpoints,take,recover}'::text[] LOOP
        EXECUTE format(
            'ALTER FUNCTION %I SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off
             SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
             SET enable_material = off', name);
    END LOOP;
END
$$;
