SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.accept(fleet_version bigint, v_tenant text[], v_version bigint[], api_key text[], k_tenant text[], k_id text[], k_stamp_in_id bigint[], e_id_holds_stamp boolean[], e_stamp bigint[], e_created_at timestamp with time zone[], e_deliver_at timestamp with time zone[], e_tenant text[], e_id text[], e_type text[], e_ordering_key text[], e_subjects text[], e_traceparent text[], e_context bytea[], e_data bytea[], d_endpoint bigint[], d_stamp bigint[], d_due_at timestamp with time zone[], d_place text[], d_ordering_key text[]) RETURNS TABLE(obstacle text, name text, number bigint)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.claim(c_endpoint bigint[], c_stamp bigint[], c_resend integer[], c_generation integer[], c_lease_ms bigint[]) RETURNS TABLE(n bigint, failures integer, endpoint bigint, version bigint)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.due_heads(target bigint, room integer) RETURNS tid[]
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.due_rows(target bigint, keyed boolean, due_after timestamp with time zone, due_by timestamp with time zone, room integer) RETURNS tid[]
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM waiting
        WHERE place = 'held' AND endpoint = target AND (ordering_key IS NOT NULL) = keyed
          AND due_at > due_after AND due_at <= due_by
        ORDER BY due_at LIMIT room FOR UPDATE SKIP LOCKED);
END
$$;
CREATE FUNCTION public.held_due_at(manual boolean, due_at timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN CASE WHEN manual THEN '1970-01-01 00:00:00+00'::timestamp with time zone ELSE LEAST(due_at, now()) END;
CREATE FUNCTION public.held_endpoints() RETURNS TABLE(endpoint bigint, tenant text, version bigint)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.load_events(e_tenant text[], e_stamp bigint[], most_bytes integer) RETURNS TABLE(tenant text, stamp bigint, id text, type text, created_at timestamp with time zone, traceparent text, bytes integer, context bytea, data bytea)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.recover(lost_from text, due_before timestamp with time zone, most integer) RETURNS bigint
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.settle(m_endpoint bigint[], m_stamp bigint[], m_resend integer[], m_generation integer[], m_step text[], m_delay_ms bigint[], m_notice bytea[], a_move bigint[], a_at timestamp with time zone[], a_profile bigint[], a_revision integer[], a_duration_ms integer[], a_status_code smallint[], a_truncated boolean[], a_trigger text[], a_signature text[], a_cause text[], a_error text[], a_response bytea[]) RETURNS bigint[]
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.take(target bigint, room integer, lease_ms bigint, paced boolean, closed boolean, ordered boolean, max_in_flight integer, spacing_ms double precision, probe_ms bigint) RETURNS TABLE(stamp bigint, resend integer, generation integer, failures integer, manual boolean, version bigint, waited_ms double precision, wait_ms double precision)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
CREATE FUNCTION public.vouch(v_endpoint bigint[], v_stamp bigint[], within_ms bigint, v_tenant text[], OUT doubtful bigint[], OUT versions bigint[]) RETURNS record
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_material TO 'off'
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.api_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    hash bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    tenant text COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT api_keys_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'publisher'::text, 'viewer'::text])))
);
CREATE TABLE public.attempts (
    endpoint bigint NOT NULL,
    stamp bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    profile bigint NOT NULL,
    revision integer NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint,
    truncated boolean NOT NULL,
    trigger text NOT NULL,
    signature text NOT NULL,
    cause text,
    error text,
    response bytea
)
PARTITION BY RANGE (stamp);
CREATE TABLE public.attempts_1797552000000000000 (
    endpoint bigint NOT NULL,
    stamp bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    profile bigint NOT NULL,
    revision integer NOT NULL,
    duration_ms integer NOT NULL,
    status_code smallint,
    truncated boolean NOT NULL,
    trigger text NOT NULL,
    signature text NOT NULL,
    cause text,
    error text,
    response bytea
);
CREATE TABLE public.audit (
    "position" bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    tenant text COLLATE pg_catalog."C",
    actor text NOT NULL,
    action text NOT NULL,
    target text,
    detail bytea
);
ALTER TABLE public.audit ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.connections (
    id text NOT NULL COLLATE pg_catalog."C",
    tenant text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    secret bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.deliveries (
    endpoint bigint NOT NULL,
    stamp bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C"
)
PARTITION BY RANGE (stamp);
CREATE TABLE public.deliveries_1797552000000000000 (
    endpoint bigint NOT NULL,
    stamp bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.endpoints (
    key bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    profile text NOT NULL,
    paced boolean NOT NULL,
    credentials bytea,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    paused boolean DEFAULT false NOT NULL,
    resumed_at timestamp with time zone,
    disabled_at timestamp with time zone,
    disabled_reason text,
    circuit_opened_at timestamp with time zone,
    held_until timestamp with time zone,
    new_secret_last boolean DEFAULT false NOT NULL,
    failure_streak bigint DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    failing boolean DEFAULT false NOT NULL,
    next_slot timestamp with time zone,
    next_probe_at timestamp with time zone,
    key_cursor text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT endpoints_disabled_reason_check CHECK ((disabled_reason = ANY (ARRAY['gone'::text, 'failing'::text])))
)
WITH (fillfactor='70');
CREATE TABLE public.fleet (
    singleton boolean DEFAULT true NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    resumed_at timestamp with time zone,
    CONSTRAINT fleet_singleton_check CHECK (singleton)
);
CREATE TABLE public.tenants (
    id text NOT NULL COLLATE pg_catalog."C",
    name text,
    profile text,
    version bigint DEFAULT 1 NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    resumed_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW public.endpoint_gates AS
 SELECT e.key,
    e.tenant,
    (t.version + f.version) AS version,
    ((e.deleted_at IS NULL) AND (e.paused OR t.paused OR f.paused OR (e.disabled_at IS NOT NULL) OR ((e.held_until > now()) IS TRUE))) AS closed,
    (e.paced OR (e.circuit_opened_at IS NOT NULL)) AS paced,
    GREATEST(e.resumed_at, t.resumed_at, f.resumed_at, e.held_until) AS open_since
   FROM ((public.endpoints e
     JOIN public.tenants t ON ((t.id = e.tenant)))
     JOIN public.fleet f ON (f.singleton));
CREATE TABLE public.endpoint_revisions (
    endpoint bigint NOT NULL,
    revision integer NOT NULL,
    url bytea NOT NULL,
    settings bytea NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE public.endpoint_stats (
    endpoint bigint NOT NULL,
    minute timestamp with time zone NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    total_ms bigint NOT NULL,
    max_ms integer NOT NULL
)
WITH (fillfactor='80');
ALTER TABLE public.endpoints ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.endpoints_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.erasures (
    key bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    subject text COLLATE pg_catalog."C",
    first bigint NOT NULL,
    last bigint NOT NULL,
    moved_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.erasures ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.erasures_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.event_ids (
    stamp bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.event_types (
    name text NOT NULL COLLATE pg_catalog."C",
    description text DEFAULT ''::text NOT NULL,
    example bytea,
    schema bytea,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.events (
    stamp bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    deliver_at timestamp with time zone,
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    ordering_key text COLLATE pg_catalog."C",
    subjects text[] COLLATE pg_catalog."C",
    traceparent text,
    context bytea,
    data bytea
)
PARTITION BY RANGE (stamp);
CREATE TABLE public.events_1797552000000000000 (
    stamp bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    deliver_at timestamp with time zone,
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    ordering_key text COLLATE pg_catalog."C",
    subjects text[] COLLATE pg_catalog."C",
    traceparent text,
    context bytea,
    data bytea
);
CREATE TABLE public.migrations (
    name text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.notices (
    "position" bigint NOT NULL,
    id text DEFAULT ('ntc_'::text || gen_random_uuid()) NOT NULL,
    type text NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE public.notices ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notices_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.periods (
    starts bigint NOT NULL,
    ends bigint NOT NULL,
    CONSTRAINT periods_check CHECK ((ends > starts))
);
CREATE TABLE public.portal_sessions (
    hash bytea NOT NULL,
    link_hash bytea,
    tenant text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL,
    role text NOT NULL,
    locale text,
    key_id text COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT portal_sessions_role_check CHECK ((role = ANY (ARRAY['owner'::text, 'admin'::text, 'viewer'::text])))
);
CREATE TABLE public.profile_revisions (
    fingerprint bigint NOT NULL,
    definition bytea NOT NULL
);
CREATE TABLE public.replay_cursors (
    replay text NOT NULL COLLATE pg_catalog."C",
    endpoint bigint NOT NULL,
    "position" bigint NOT NULL,
    reopened bigint DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT now()
);
CREATE TABLE public.replays (
    id text NOT NULL COLLATE pg_catalog."C",
    tenant text COLLATE pg_catalog."C",
    endpoint_id text,
    selection text NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    canceled_at timestamp with time zone,
    CONSTRAINT replays_selection_check CHECK ((selection = ANY (ARRAY['failed'::text, 'missing'::text, 'all'::text])))
);
CREATE TABLE public.sign_ins (
    hash bytea NOT NULL,
    key_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.waiting (
    endpoint bigint NOT NULL,
    stamp bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    resend integer DEFAULT 0 NOT NULL,
    generation integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    manual boolean DEFAULT false NOT NULL,
    place text NOT NULL COLLATE pg_catalog."C",
    ordering_key text COLLATE pg_catalog."C",
    "position" bigint
)
WITH (vacuum_truncate='false');
CREATE SEQUENCE public.waiting_positions
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE SEQUENCE public.waiting_resends
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
    CYCLE;
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_1797552000000000000 FOR VALUES FROM ('1797552000000000000') TO ('1808064000000000000');
ALTER TABLE ONLY public.deliveries ATTACH PARTITION public.deliveries_1797552000000000000 FOR VALUES FROM ('1797552000000000000') TO ('1808064000000000000');
ALTER TABLE ONLY public.events ATTACH PARTITION public.events_1797552000000000000 FOR VALUES FROM ('1797552000000000000') TO ('1808064000000000000');
INSERT INTO public.api_keys VALUES
	('key_01a2d673-7ad1-7722-aab2-e47eae382d9a', '\xfa4e0dc3c7c5c4f48456f908f8dd0efb140833f872f6cb9ea49f427c4acb30b8', 'shop', 'publisher', NULL, '2027-01-02 12:50:22.033086+00');
INSERT INTO public.attempts_1797552000000000000 VALUES
	(1, 1798894207497517082, '2027-01-02 12:50:07.587478+00', 5844420990072037440, 1, 11, 200, false, 'schedule', 'v1,8a+DlskSrcmAecUxYcKctUmJ9vSnUJpayWAtU1/1QdE=', NULL, NULL, '\x7468616e6b73'),
	(1, 1798894207656408372, '2027-01-02 12:50:07.671942+00', 5844420990072037440, 1, 4, 200, false, 'schedule', 'v1,ORKssG9QzOjVma4bgKtreDnFOAdbB+nCky22w4yhZ6I=', NULL, NULL, '\x7468616e6b73'),
	(1, 1798894207741963907, '2027-01-02 12:50:07.767225+00', 5844420990072037440, 1, 5, 200, false, 'schedule', '', NULL, NULL, NULL),
	(12, 1798894207857735099, '2027-01-02 12:50:07.873513+00', -8676435134469764451, 1, 6, 500, false, 'schedule', 'v1,aZM4HMcseRfrxunkqwDUk4803zaNrw6WY9cLFrYuoNM=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(14, 1798894208020349517, '2027-01-02 12:50:08.056513+00', -8676435134469764451, 1, 3, 500, false, 'schedule', 'v1,dGZ5ItkMbydfM/NVP2lTedhCyJ7ITkuxhBTEmWowjic=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(14, 1798894208082732320, '2027-01-02 12:50:08.551102+00', -8676435134469764451, 1, 1, 500, false, 'schedule', 'v1,J4v9EuhVsMBVKLNnvZiHNKNeIYAp/+jPAoqqSRdXT1o=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(14, 1798894208591944878, '2027-01-02 12:50:09.063369+00', -8676435134469764451, 1, 2, 500, false, 'schedule', 'v1,Q7ZggBOpvA3NdYnLdbK8C6CniFpXQFN/NPC1O2/fQCY=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(14, 1798894209086791573, '2027-01-02 12:50:09.567594+00', -8676435134469764451, 1, 1, 500, false, 'schedule', 'v1,IP+rPMSr/1zXu+0l655oxAnuDZKHKdI/an4nPJng/5M=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(6, 1798894209915035772, '2027-01-02 12:50:09.944873+00', 5844420990072037440, 1, 6, 410, false, 'schedule', 'v1,g6LXImG+JFZUg05B+wQajIkAu/JBXH3Z7ugZgJIq6vk=', 'status', 'The receiver answered 410 Gone, and only a 2xx counts.', '\x'),
	(7, 1798894209925258930, '2027-01-02 12:50:09.967713+00', 5844420990072037440, 1, 5, 429, false, 'schedule', 'v1,o2IBq9zjKDLm5aZV5EVTmqDD11d+EabsyugutiokBxk=', 'status', 'The receiver answered 429 Too Many Requests, and only a 2xx counts.', '\x'),
	(13, 1798894218307862666, '2027-01-02 12:50:18.330369+00', -8676435134469764451, 1, 9, 500, false, 'schedule', 'v1,xsWcBHDoXAvuF0iDqQXOEvRaSHFExjk+GMh+1ndholw=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218407860048, '2027-01-02 12:50:18.423729+00', -8676435134469764451, 1, 3, 500, false, 'schedule', 'v1,MGdu3w8eASoxtpAxJk+INof0gDAYo7KyVQ78GUg+1uc=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218502022320, '2027-01-02 12:50:18.514822+00', -8676435134469764451, 1, 2, 500, false, 'schedule', 'v1,pB9jiUziHzlrUxxxl47NRq6U+b4O7vdozgL06O3gizQ=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218583574694, '2027-01-02 12:50:18.606288+00', -8676435134469764451, 1, 18, 500, false, 'schedule', 'v1,bntY8wOsGT1U+hrSTjoNcS6nXhxZYVKbbZ6mPpl3D5c=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218699302171, '2027-01-02 12:50:18.710316+00', -8676435134469764451, 1, 4, 500, false, 'schedule', 'v1,A/DnW5wLJ7UiNYP+asMteT38pFKKEPbe0FymLCE2UdY=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218788040202, '2027-01-02 12:50:18.798044+00', -8676435134469764451, 1, 5, 500, false, 'schedule', 'v1,rnRb6Q60azJa/nBM///jLwjfWRn7/F5BRW8UnivRtSI=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218862153041, '2027-01-02 12:50:18.872469+00', -8676435134469764451, 1, 2, 500, false, 'schedule', 'v1,9scj04T2qCEITYxOH3EcUqXbS8SSQhQ5ZhX1BbsubgA=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894218946318823, '2027-01-02 12:50:18.970846+00', -8676435134469764451, 1, 3, 500, false, 'schedule', 'v1,izbe7dg8j7dUZJ+PBVfq0qP3NIxDFUMnDAU2H2XnKTg=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219037471456, '2027-01-02 12:50:19.059006+00', -8676435134469764451, 1, 6, 500, false, 'schedule', 'v1,I9kToSGEEPwbzdauLmbSWlKcQZCaduZHMpVdj4jv26Q=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219132730978, '2027-01-02 12:50:19.148307+00', -8676435134469764451, 1, 10, 500, false, 'schedule', 'v1,DgovOYsZ1lHYvoS/Ej3BoXWOYT8g9bPn7eoDTtBU/2Q=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219231132532, '2027-01-02 12:50:19.24596+00', -8676435134469764451, 1, 4, 500, false, 'schedule', 'v1,XZXUtv9/mXfqlZ/ZIOBw8/YKY++4I5izJS4y+6F90dU=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219338698145, '2027-01-02 12:50:19.360789+00', -8676435134469764451, 1, 1, 500, false, 'schedule', 'v1,oFcxiOUYKLFL4MU9sZlD4dlc9pU9X7orwccpYY1UKbg=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219435342569, '2027-01-02 12:50:19.451036+00', -8676435134469764451, 1, 4, 500, false, 'schedule', 'v1,qrrohsY866u2FeYu1u8hEQBwoD7dleZwOmJSrsQPRUo=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219524114452, '2027-01-02 12:50:19.54113+00', -8676435134469764451, 1, 1, 500, false, 'schedule', 'v1,rJ+AvdrXGBGr3xiZgDABLfAv9o6P4IhsfLIRt9xwq30=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219602905197, '2027-01-02 12:50:19.618983+00', -8676435134469764451, 1, 14, 500, false, 'schedule', 'v1,pRYwl3/MK2jd9bfhqDAmn3nI17Z/IUWahYQnP1cxK3M=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219675032204, '2027-01-02 12:50:19.686505+00', -8676435134469764451, 1, 6, 500, false, 'schedule', 'v1,PZ81adVj+xzzsmMdIAxx0zWPDoJwH4QvL+AYrljEYBA=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219771693303, '2027-01-02 12:50:19.782788+00', -8676435134469764451, 1, 9, 500, false, 'schedule', 'v1,5F92RSaRZUtHrqFJknzvyhd9i75e9TUNk3AgOOBBuk4=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219879404593, '2027-01-02 12:50:19.892187+00', -8676435134469764451, 1, 10, 500, false, 'schedule', 'v1,2bPA/xzQRbtfx1BseozoTu/FlU4eDGcyyUUjhG77G2Q=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894219966367727, '2027-01-02 12:50:19.987483+00', -8676435134469764451, 1, 6, 500, false, 'schedule', 'v1,R+L15NLSHqKKgmxgrWAR3Sn916V7t3dGOQ1eY8xb45I=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(13, 1798894220049772034, '2027-01-02 12:50:20.065178+00', -8676435134469764451, 1, 2, 500, false, 'schedule', 'v1,AFPS3fdqjbSFIDc91jRC2Rf4bMdtIjdJOVy4+Y87lYM=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575'),
	(3, 1798894221392193009, '2027-01-02 12:50:21.408822+00', 5844420990072037440, 1, 7, 500, false, 'schedule', 'v1,9J1FLVKmNsN4T+M+xW36fi7yeeyFU4mKOVjaMg2go7Y=', 'status', 'The receiver answered 500 Internal Server Error, and only a 2xx counts.', '\x6ec3a36f20646575');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES
	(1, '2027-01-02 12:50:07.230913+00', 'acme', 'key:admin', 'endpoint.created', 'delivered', NULL),
	(2, '2027-01-02 12:50:07.255514+00', 'acme', 'key:admin', 'endpoint.created', 'bulk', NULL),
	(3, '2027-01-02 12:50:07.269526+00', 'acme', 'key:admin', 'endpoint.created', 'retrying', NULL),
	(4, '2027-01-02 12:50:07.284133+00', 'acme', 'key:admin', 'endpoint.created', 'leased', NULL),
	(5, '2027-01-02 12:50:07.301316+00', 'acme', 'key:admin', 'endpoint.created', 'scheduled', NULL),
	(6, '2027-01-02 12:50:07.316133+00', 'acme', 'key:admin', 'endpoint.created', 'disabled', NULL),
	(7, '2027-01-02 12:50:07.325191+00', 'acme', 'key:admin', 'endpoint.created', 'retry-after', NULL),
	(8, '2027-01-02 12:50:07.347575+00', 'acme', 'key:admin', 'endpoint.created', 'live', NULL),
	(9, '2027-01-02 12:50:07.358694+00', 'acme', 'key:admin', 'endpoint.created', 'paused', NULL),
	(10, '2027-01-02 12:50:07.368385+00', 'acme', 'key:admin', 'endpoint.created', 'limited', NULL),
	(11, '2027-01-02 12:50:07.379846+00', 'acme', 'key:admin', 'endpoint.created', 'ordered', NULL),
	(12, '2027-01-02 12:50:07.393646+00', 'acme', 'key:admin', 'endpoint.created', 'exhausted', NULL),
	(13, '2027-01-02 12:50:07.403444+00', 'acme', 'key:admin', 'endpoint.created', 'circuit', NULL),
	(14, '2027-01-02 12:50:07.415514+00', 'acme', 'key:admin', 'endpoint.created', 'replayed', NULL),
	(15, '2027-01-02 12:50:07.424766+00', 'acme', 'key:admin', 'endpoint.created', 'requeued', NULL),
	(16, '2027-01-02 12:50:07.438851+00', 'acme', 'key:admin', 'endpoint.created', 'filler-1', NULL),
	(17, '2027-01-02 12:50:07.454397+00', 'acme', 'key:admin', 'endpoint.created', 'filler-2', NULL),
	(18, '2027-01-02 12:50:07.848267+00', 'acme', 'key:admin', 'event.erased', 'erased', NULL),
	(19, '2027-01-02 12:50:07.997828+00', 'acme', 'key:admin', 'delivery.canceled', 'dlv_18f6f4c04dfe28809', NULL),
	(20, '2027-01-02 12:50:09.597811+00', 'acme', 'key:admin', 'endpoint.updated', 'replayed', '\x7b226368616e676564223a5b22706175736564225d7d'),
	(21, '2027-01-02 12:50:09.614227+00', 'acme', 'key:admin', 'replay.started', 'rpl_01a2d673-4a4f-73ff-a41c-b8d0ad1a3cc7', '\x7b2273696e6365223a6e756c6c2c22756e74696c223a6e756c6c2c226f6e6c79223a6e756c6c7d'),
	(22, '2027-01-02 12:50:09.778739+00', NULL, 'key:admin', 'event_type.updated', 'order.refunded', NULL),
	(23, '2027-01-02 12:50:09.786769+00', NULL, 'key:admin', 'event_type.updated', 'order.returned', NULL),
	(24, '2027-01-02 12:50:09.95195+00', 'acme', 'pombo', 'endpoint.disabled', 'disabled', '\x7b2274656e616e7422203a202261636d65222c2022656e64706f696e745f696422203a202264697361626c6564222c20226661696c7572657322203a20302c202264697361626c65645f726561736f6e22203a2022676f6e65227d'),
	(25, '2027-01-02 12:50:20.270037+00', 'acme', 'key:admin', 'delivery.canceled', 'dlv_18f6f4c2b6011cfad', NULL),
	(26, '2027-01-02 12:50:21.589897+00', 'acme', 'key:admin', 'delivery.resent', 'dlv_18f6f4c03bde35341', NULL),
	(27, '2027-01-02 12:50:21.614143+00', 'acme', 'key:admin', 'delivery.tested', 'dlv_18f6f4c37ba94ec49', NULL),
	(28, '2027-01-02 12:50:21.897468+00', NULL, 'key:admin', 'event_type.deleted', 'order.returned', NULL),
	(29, '2027-01-02 12:50:21.958051+00', NULL, 'key:admin', 'rejected.requeued', NULL, '\x7b226d65737361676573223a317d'),
	(30, '2027-01-02 12:50:22.033325+00', NULL, 'key:admin', 'key.created', 'key_01a2d673-7ad1-7722-aab2-e47eae382d9a', '\x7b226964223a226b65795f30316132643637332d376164312d373732322d616162322d653437656165333832643961222c226e616d65223a2273686f70222c22726f6c65223a227075626c6973686572222c2274656e616e74223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431323a35303a32322e3033335a227d');
INSERT INTO public.deliveries_1797552000000000000 VALUES
	(1, 1798894207497517082, 'delivered'),
	(1, 1798894207656408372, 'delivered'),
	(1, 1798894207741963907, 'delivered'),
	(12, 1798894207857735099, 'exhausted'),
	(9, 1798894207960492160, 'canceled'),
	(14, 1798894208591944878, 'exhausted'),
	(14, 1798894209086791573, 'exhausted'),
	(13, 1798894218307862666, 'exhausted'),
	(13, 1798894218407860048, 'exhausted'),
	(13, 1798894218502022320, 'exhausted'),
	(13, 1798894218583574694, 'exhausted'),
	(13, 1798894218699302171, 'exhausted'),
	(13, 1798894218788040202, 'exhausted'),
	(13, 1798894218862153041, 'exhausted'),
	(13, 1798894218946318823, 'exhausted'),
	(13, 1798894219037471456, 'exhausted'),
	(13, 1798894219132730978, 'exhausted'),
	(13, 1798894219231132532, 'exhausted'),
	(13, 1798894219338698145, 'exhausted'),
	(13, 1798894219435342569, 'exhausted'),
	(13, 1798894219524114452, 'exhausted'),
	(13, 1798894219602905197, 'exhausted'),
	(13, 1798894219675032204, 'exhausted'),
	(13, 1798894219771693303, 'exhausted'),
	(13, 1798894219879404593, 'exhausted'),
	(13, 1798894219966367727, 'exhausted'),
	(13, 1798894220049772034, 'exhausted'),
	(13, 1798894218295450874, 'canceled');
INSERT INTO public.endpoint_revisions VALUES
	(1, 1, '\xab65430dfc9d845be5c2709a326312628507bd02fc81639345066554d8afa5727c45a8e93387d92b4067ce1c0e4d35e8ef24c4e4df2b949e61fbb3ff36e8a5497a9fb8f6c436983b24b3', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2264656c697665726564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.248575+00'),
	(2, 1, '\xab65430d277ac7520905450f30b1f10448675da39fef089cfb13517e6acef2d5f82e889df213aebd82d030472f24360dc192c3865ccd017a930d747f8fbafbb575fff1cefc', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2262756c6b225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.263909+00'),
	(3, 1, '\xab65430d63d6f5e34f9404eaf758ac6a659890e29ea8691d2641827ba78f27f72ff1bbbca5242154f7edaa628145eb41e3506fcf8585215e925ceef18dfc5f9baed15e846f3a382d74', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b227265747279696e67225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.277666+00'),
	(4, 1, '\xab65430de4c7c996e57a8d54afe9336e8e990fe4b5fb8ad12c453a3b66ad5f366474130ebacacb8113c38954d747a8f4cc819c0d85e8ca941024fd3895a4b7618751d1461bb7fb', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b226c6561736564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.288983+00'),
	(5, 1, '\xab65430d596a8dafa63faa23842bb358b328fafd2e9b3955bef442e22239e435c2b9a17ee018833d1a60380d0d2d4f94788e7eb4a6b2ae2a66f0eb8ae4d816cbbac86db741e3a653a6ed', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b227363686564756c6564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.303466+00'),
	(6, 1, '\xab65430d0119b7d3aec2be7551705509c11f580e5482f2bc58aa905a75c42288045cb278a290e9efc497321a62335ec1aaa11ee8cedf85f73ecd78ea009d5b83373a8e64f92c0ca4e8', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2264697361626c6564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.318752+00'),
	(7, 1, '\xab65430dba5cc84e407f310b2c8b916a5e500adad9299f23da801f86f25d9f2f8987e6cad614469cf979e2137bcf5c36417b3ab70ebb46375c7807ec88ab0e5588940555d13c4d5ef678c194', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2272657472792d6166746572225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.334265+00'),
	(8, 1, '\xab65430d6928910aa4d829e5eb76f1d4398df31bda0174c52ac6d8e55deb10f761a5cdbd3f061a8f89c217df29a76345474560f22c25a2603a50fb3e8d2c1d0b278f372e9b', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b226c697665225d2c2266696c746572223a7b22746f74616c223a7b2224657869737473223a66616c73657d7d2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b22582d546f6b656e225d7d', '2027-01-02 12:50:07.351419+00'),
	(9, 1, '\xab65430da8d1e217aceb74d4525e2a5133e43b542f5f8a431730f97d1d20dae420fde5c957e8b202125edc4f5c3263fd9525f54cd94c63ad9d40f92a4adf7456911fdc93228a95', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b22706175736564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.360721+00'),
	(10, 1, '\xab65430d02aa1645e234d3190a616027666427937b348eb006bb2a68e825f36030204fbc72f4e446ba5a3bfa6218f0793e681d59d7efefff4c138843eb5c0512674a9629366dd707', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b226c696d69746564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a312c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.373634+00'),
	(11, 1, '\xab65430dd543bce6073b9290dd7b36a01e728782150b6c8784adebc172acedf0a226623546e52224702b9ccdc5155651597747efde17d03cb85a086a086d9ab2671af76055e7c2b3', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b226f726465722e706c61636564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a747275652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.385424+00'),
	(12, 1, '\xab65430dd4d1f905d2ea6af66eb0cd2f8cab2db23aae7ea5d2dbb2a6e9d56c18fbc4354c77168b5d1c892ce33a987b16ae25cecb0129de98c6415b5467884367d427e9449ba27f8d8d1f', '\x7b2270726f66696c65223a226f6e6365222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b22657868617573746564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.398047+00'),
	(13, 1, '\xab65430d0bed4472bd1a03b5657e34ce6016b8c8218a304fa334c1f32a41c5c20c749dd61a1f2eafe8d2df5f87a9cb5582bdc2c1eafad84c5db6a53f0a73aabef6be9a014c3d4d7d', '\x7b2270726f66696c65223a226f6e6365222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2263697263756974225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.411249+00'),
	(14, 1, '\xab65430ddfa67a05799217f47a9371476958c018a48db9c6a259b84303cc6f6586086b1ca1ddcc054ff9c2787827b47fd8e82fffba01c32d12031d5b81fe4f0fc0eaa986afc25ba038', '\x7b2270726f66696c65223a226f6e6365222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b227265706c61796564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a322e302c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.418757+00'),
	(15, 1, '\xab65430d4118ca805976662f647a6fca448e35f839ceba2509f5de4e6ba4996490565d759819557f394c7fef07b302acb4d00e0ec586dbe3051fc5a7dd382ab0a08aeda70906d91694', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b226f726465722e726566756e646564222c226f726465722e72657475726e6564225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.428129+00'),
	(16, 1, '\xab65430d02aaf3ae74ea60b0f2a772aaa4aaf0b3bf4ea900d668245eac7771228562e18d870a866f59b3a1a8ae486408b0528110e8df0998ef6cd40f6223ef87614700e67a21a9bf87', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2266696c6c6572225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.44424+00'),
	(17, 1, '\xab65430dd05c1f5559863b848b294be7c02cd0dda603b844dde550feeb06d881175d848fee79b294cb125150db4bd111f8a39cb7ec32593ba514ab00fd34da707f23074327bd74cc82', '\x7b2270726f66696c65223a2270617469656e74222c226465736372697074696f6e223a22222c226576656e745f7479706573223a5b2266696c6c6572225d2c2266696c746572223a6e756c6c2c2274656d706c617465223a6e756c6c2c22726174655f6c696d6974223a6e756c6c2c226d61785f696e5f666c69676874223a6e756c6c2c226f726465726564223a66616c73652c2263615f6365727469666963617465223a6e756c6c2c226865616465725f6e616d6573223a5b5d7d', '2027-01-02 12:50:07.45697+00');
INSERT INTO public.endpoint_stats VALUES
	(1, '2027-01-02 12:50:00+00', 3, 0, 22, 11),
	(12, '2027-01-02 12:50:00+00', 0, 1, 6, 6),
	(14, '2027-01-02 12:50:00+00', 0, 4, 7, 3),
	(6, '2027-01-02 12:50:00+00', 0, 1, 6, 6),
	(7, '2027-01-02 12:50:00+00', 0, 1, 5, 5),
	(13, '2027-01-02 12:50:00+00', 0, 20, 127, 18);
INSERT INTO public.endpoints OVERRIDING SYSTEM VALUE VALUES
	(1, 'acme', 'delivered', 1, 'patient', false, '\xab65430d64538bb1b4284584c7b632ef4b525bbffe7f711b5793c04dbd77a55e9b4b815d059ae2a5cd0d3e60021d6d26aec0d848d59c8a94bafdfe408fa56c2f832091e6fc526c721d805a5b3cec32fdad2967acedd70719cd7997a65b8e82813fcb43f705468ec72b03f0ee7281d6327b91d30bbf2b8e08bc39d701a2f281bba413c0a22ebf88d2f0eef973a7e65637a51dd7a2ea833d6146f8a3d3bd869f5b1bed10f04af3ca1faa2ba14efec151e620fab57b9758cd2c8e40156570df05aae2b1973b', '2027-01-02 12:50:07.230913+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(2, 'acme', 'bulk', 1, 'patient', false, '\xab65430d05d6c1480410970e4c563a2d37986a250c118fe61674dc63e0fd82399229fffe9b1e23b2a33a83c1704f6ed69ea3cab84f5940a746cf61b4191c4f66367d50154f582318fee7adc2cebc43e9348380083ebb26c1d6b5c8a4b4a6e01a8b95640db61a146f47f9033a977644ed986e48ea142c8291c24d566a43a9fbebf8f93dc7fab02d3b35562967820c050c5efecd80ad0c828c2a0ac6f8cd73759422c84a698ee245620376afb16554b2e726a013690389758104a735e5fda44b5e5441f197', '2027-01-02 12:50:07.255514+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(3, 'acme', 'retrying', 1, 'patient', false, '\xab65430d86ce9f6bfd17281c9fa708121d89b946ccabe371ceee4775af308a1deaebbf4793b478607088dc82caed2de2340c0911c87c156156ed76cb94cdbbd1e5cdf205db74ce10c6306d0da89757ff7a35448d35d4ddb6348b27a5232ff759e841ecdfb627e78f7f945790c11a1d262adc2b9a1ec8b25780de5c96ea708fef0c26f4bae0136b9b5541cc3de1c2d347d487963837a99f20ea56d3cc5cc3b4ff27caeff910927ecc25f031487e48b66240bb1ac200ccee99a2f42a6cf21c00d300556a8d', '2027-01-02 12:50:07.269526+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(4, 'acme', 'leased', 1, 'patient', false, '\xab65430d5e43a4911f70c05ed1ecdb721cd474a254ff7d5e822940b47f26619c1117802151c118a7403c916e556ffe852096caed206974a27a2dce9f8de5099d50d58b59f3416c3db0efe03ef790dc519bf5b7792b03524227aeaf96bd7804b5d66a0a795bac33216849ee293f2786332877287ade2a26b50115f7f699ab25531c8f66fb35121f50c5eed45299330675c53838041f16168931f542b6bd9b29e89139e59d2cfcea4e8990be04048738cf7ee685170522f23ce5ba90d205814969a20bde35', '2027-01-02 12:50:07.284133+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(5, 'acme', 'scheduled', 1, 'patient', false, '\xab65430d22dade4e8cc469a2bcf7440e32158ab22bae2d72d23ca2190f2e048740c128c29334046ff9e28c80308287f7f253e1e2a84aff3547971cb1d78659196491f355d8d3242f901a77558527a018780a14bccbb5685a4de14174ca7c858d337e01ee4d6193f2c5f6f60385e116de7e5d1c875fde4f23129341e5dd446d8c6661e508bb190d7398b2abebb7839a1d8c1efbb85ac46d3853b0686166cd41edd92b02d69bdd9cd802b73809a78e4d226a642a95b95c6b872224b3867a3fad656b10521e', '2027-01-02 12:50:07.301316+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(8, 'acme', 'live', 1, 'patient', false, '\xab65430d780ca9c21471de6ab9f11f9a3b98adfcfb3f64309ebfa476ed95aa865b36adab5d7d5e6b158f729de34493a5970f29d06a628115bfd015ca443f0a1915415eace9338fd6c7874cdcc766d57f8f0a0a20dd828f6a2b80e09f398200731c9374c677c41810809860f2e3800cb56be74b1674283c60e51979e822e662ed3b0ae4d16b970a4be1ad300b7d0ae68cc86e7895ba74d34e4d9342bef502b1639d92456c092af2b3ddcb765003b040cf9f2de2e8a72c4cf8a87773a42645acc9ad0a020a9781d11aac5e58461e9987c299cfcff365c627f44728b015119a227e88a5c0', '2027-01-02 12:50:07.347575+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(9, 'acme', 'paused', 1, 'patient', false, '\xab65430d39af2977e49029d5d8619ccb7324082a403a17cd0bf508bc6699624947d6931932538a5492f249a8da89c96d339efd6aa9a998ccaec8edb08ae2a88bfc8b1732741859d5aa87a96b50c3295e85f4e2ea19bd0cfe8de6d60a05402883e59a9eeaabc5acaf4972933e1e34dafa6d8fec87b8df15b9609cc5a0beab8cc771e31ee2849211a2d21caaa658e43bec537cb7b88c515ed345f2f7f7cfba591a20f2d82a48f633c7e5deb51f1b0e97e351ea70c84445e904ec1bf353a189ca58dcb11ef7', '2027-01-02 12:50:07.358694+00', NULL, true, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(6, 'acme', 'disabled', 1, 'patient', false, '\xab65430dc7e4946444c990bfb6e5007660560fccf0c5a07b1e717e8c5a577e54ef23d5d682ffa6cb6cdd964348431dbf89597c7d7bab492917b340e3d4114fb8e819b3fbf7fe5fbe469f80875e97ff6613ddb9e9062b6768a8dc75879736f71be05778f9bfc20f46eb33ea85c96923eb90ad148392fed093b92b2c6f2331483daa5801321b19d3a9f184d4f80f0e9c3f6fa67ece5c082205b22160f6567ac30940523860540d21c212d04d5427953c110cc07acd6a1d3af1a00a8ac10718b29d77d3eed7', '2027-01-02 12:50:07.316133+00', NULL, false, NULL, '2027-01-02 12:50:09.95195+00', 'gone', NULL, NULL, false, 1, '2027-01-02 12:50:10.913679+00', false, NULL, NULL, ''),
	(7, 'acme', 'retry-after', 1, 'patient', false, '\xab65430dde9de73c72d6a7effe01f90b86327f062975232e4cf4e1bfe918884d5a30a4c39b5a84314ece5b4e88d381fa8ad1315e7b40c2930d2ae5c5d8f90809ecbde9a25955b59a94e76028aab366d9bef5b9f8dd5a22708216a3e52d5abd181e33cbfcd3f96d221654432549e35bf5379b8797150f0eecc4ec247328e4e3d2af4f97380d811c73e8d119b46e536f14c091402c206659d05538f2b475fb29a3d3966570904f3910e3179068e14c8f037dfa24a414c1b694f84d1d1f0cbff15a7b521190', '2027-01-02 12:50:07.325191+00', NULL, false, NULL, NULL, NULL, NULL, '2027-01-02 13:50:09.973564+00', false, 1, '2027-01-02 12:50:10.913679+00', false, NULL, NULL, ''),
	(10, 'acme', 'limited', 1, 'patient', true, '\xab65430d9f3691c2218dbe0b6d1a21da288011c244e5c3189c88939544196ab1dfb4de8bdc7fa66609c81634e01d5c4bddd556f258cd0e3551a4d935fc973c855a6be8c1c36d30263b9bd5ade281db513ab7c7c72024a418aed682be57eae519ea2c533ba9e17d76daa1db4aff5a517aed6f475727a4f5f6e90f3bf5071aa45cf29769fec4cb976415491ac04a93e2758d0d7b586273bfec9c343a387c98c84a5c22486fbecf325fd5f70c61cc219db6868a386181c5c821b72c7e2921c228baced46417', '2027-01-02 12:50:07.368385+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(13, 'acme', 'circuit', 1, 'once', false, '\xab65430d103fd0b41d58e2cbf10f028f295e8772626fdf40bd732a85adf05b52a322b582150341b3b85b7328fb298924043297804bb0e7511d60980c3c1c56f1cf3f4b2fe7002fbc733191866029cd18211a2205e21a8a927093f381705eb476493b27cbc560e93c888e8691307131f27e163b831e5da163023add844ee9772b7087640302f6f8e7494a2de9800812d118a47557b3e77ea8ce624b50a86bd988b204ab4dd7e19bc524105c1b246cac15258916cccf8be7f227b34905232061805dfdd5bc', '2027-01-02 12:50:07.403444+00', NULL, false, NULL, NULL, NULL, '2027-01-02 12:50:20.075047+00', NULL, false, 20, '2027-01-02 12:50:18.933078+00', true, NULL, '2027-01-02 12:50:22.075047+00', ''),
	(12, 'acme', 'exhausted', 1, 'once', false, '\xab65430d9e3794b6de99810e47e1c2f6f59d762035dd49cac26d63c7c034a26a68acc8ed52c3bd078368196053982c39a53538004de4ba9f118f1bcc68b3aecaef25ade0b4bdc832087a7ef43412ff233bf17c10a2875e38cca2a0fbe7e737023e1be38d44ee52375451b3c9b8bf33d3fe0f29e875ba58a8b89d8c70e694c08052eba136cf3679205cf977ba40bdf9a5eb4bfe699282cfb3a4d378ae792c56be6acae8cfed9c3f824dfd575dcb32264087eebbfa927379fd7ad783c09d4126f215149925', '2027-01-02 12:50:07.393646+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 1, '2027-01-02 12:50:08.899658+00', true, NULL, NULL, ''),
	(15, 'acme', 'requeued', 1, 'patient', false, '\xab65430d601b1c1a8fa607862d6b4686dd7251b8f8b80f2066f34f7ebba45081bbd198bb656cf422f39a4517805ab6661b1846e17eb51632b5a557e914a580eced6f3ede6575b7ecf572fe2f3172817dcef4e38390f3bfe929d22f5ace956b845fc50927de199be1fd25516faad5d6a820b015e05b2c3e5cabc974163068c220f00f312e0f5a68b6efc749821501b72aac996f76ae1ac57997765161f9866e7d0f36d7df521b3c8c94d92b105f63bcfca985837138211e1e2911160d56416ada259430b1', '2027-01-02 12:50:07.424766+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(16, 'acme', 'filler-1', 1, 'patient', false, '\xab65430d455b121fd39c327a2fd889f8ab5cd880ac8bdb4404afd2ebb7d4a94779b987e105c3b9b063506a55b87cdf7e3ad515dab542e25b6f44438654fce06ac87c6dca9e6f7a9605b4f47d74cf2f297157ec3d424e5e01efea84d115403abe822fdfecffa4d11188117133be8e414148c7fa4d729693c0adefe86cf62543ab3ad72cc8a64643587a6f970d1f65d364ec739f2a92901b51b00f6dfa365b0507fcb6e7be1a42f853c77b37850e49f0d2c9cf44d8b359146d05535f0c40439206de52240b', '2027-01-02 12:50:07.438851+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(17, 'acme', 'filler-2', 1, 'patient', false, '\xab65430dd8305d18cb56c3fdfa68d012177ec5e507ee33684c70d5a389fea1d6f040e4c0dd15060f33190c543a9a82a71bef2eed25009b6a4c86ec67559fb2a114e510ee978b1e27fcec2a73d0bdaf5df7fa1a6b4cd3bf3d707bd96194e4bf5ca954aae08212541333d2817ad56ac2815a46abd66c65628948b30fea1f56dda3ea35d373e52152a933df559c490099ed902bb57b52f475f1bea48f7b1ab4a8e0a5b14e89425a76ef8f0c20753ea1081dc586eefea146cda39e40e8cf465b7109e3970359', '2027-01-02 12:50:07.454397+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, ''),
	(14, 'acme', 'replayed', 1, 'once', true, '\xab65430dfa9e013a91d2640edd9aaa4076c7e28ba3fa927771770b813e3cc658fbccce75e1c2e9d3f357462a224e82ecf42c4f3ac452f81227e76a197319b181c8d4167e72b24bbd3419d723d4f6951632f563b74be688f121ecbc26dce01323b59a4e11a8200f4fd0aa6d06e2db52e63cf2730835e832eb4c9481b33427fa8bd5702dcd112e0269bd420dece256fa93b05ed2873c78c2d717abfdb30eeca25c1047e2b0920483de05ba4bdfae0037ba39fa0a271e2df9dd4e4d8171c27baa38a246752f', '2027-01-02 12:50:07.415514+00', NULL, true, NULL, NULL, NULL, NULL, NULL, false, 4, '2027-01-02 12:50:08.899658+00', true, '2027-01-02 12:50:10.053962+00', NULL, ''),
	(11, 'acme', 'ordered', 1, 'patient', true, '\xab65430d65eed04653fbc32180112abf2514dfbc2a22ead1e4d7a3cdd87609cd08696e9152322e275f7680e10ff0b79c3b932497704a2e0ebd07308c7f49d81adc5df1613fb41e77beaa10e200a9ac70e32de5cc7e91bbe8306a68e2ab2d41896da23cf7e9027677d5b8651f643298d639e0ba899898561f32138e92d0df908afdb6e731709753939e607581445c9a1b34eca03592501db112cf7f37ad7d793a6acaaeca8fd4e442532689cb9627e80f6a0d7918298b41dbd9fce1620071e8b2a0a6577f', '2027-01-02 12:50:07.379846+00', NULL, false, NULL, NULL, NULL, NULL, NULL, false, 0, NULL, false, NULL, NULL, 'source');
INSERT INTO public.event_ids VALUES
	(1798894207497517082, 'acme', 'delivered'),
	(1798894207656408372, 'acme', 'resent'),
	(1798894207741963907, 'acme', 'erased'),
	(1798894207857735099, 'acme', 'exhausted'),
	(1798894207960492160, 'acme', 'canceled'),
	(1798894208020349517, 'acme', 'replayed-1'),
	(1798894208082732320, 'acme', 'replayed-2'),
	(1798894208326432576, '_platform', 'ntc_9e94d1d3-b1f9-420a-bc3d-67ca0886967e'),
	(1798894208326449831, '_platform', 'ntc_08b06672-b219-4e41-8cb1-1d5da55f5e91'),
	(1798894208591944878, 'acme', 'replayed-3'),
	(1798894208840138065, '_platform', 'ntc_711ecd3d-0201-4678-9dcb-4f5ae906cd1e'),
	(1798894209086791573, 'acme', 'replayed-4'),
	(1798894209350221756, '_platform', 'ntc_5bbc0d04-d4ca-4983-894f-c9802b3540ea'),
	(1798894209350238030, '_platform', 'ntc_e94c52ec-fd10-4104-a028-14fe65de6a96'),
	(1798894209350238761, '_platform', 'ntc_100872e6-8f01-4f23-bf03-f247bf3ce209'),
	(1798894209862154511, 'acme', 'paused'),
	(1798894209862384464, '_platform', 'ntc_90251248-024e-43a1-96b9-1150c4c8f763'),
	(1798894209903395141, 'acme', 'scheduled'),
	(1798894209915035772, 'acme', 'disabled'),
	(1798894209925258930, 'acme', 'retry-after'),
	(1798894210379047000, '_platform', 'ntc_20e3d31d-2eb7-44c5-b4fd-b00ad2a982e4'),
	(1798894218295450874, 'acme', 'outage-later'),
	(1798894218307862666, 'acme', 'outage-1'),
	(1798894218407860048, 'acme', 'outage-2'),
	(1798894218431648709, '_platform', 'ntc_cef349fc-9893-458d-b3b0-c4edba7c0871'),
	(1798894218502022320, 'acme', 'outage-3'),
	(1798894218583574694, 'acme', 'outage-4'),
	(1798894218699302171, 'acme', 'outage-5'),
	(1798894218788040202, 'acme', 'outage-6'),
	(1798894218862153041, 'acme', 'outage-7'),
	(1798894218946318823, 'acme', 'outage-8'),
	(1798894218956597494, '_platform', 'ntc_28c688be-3d85-42e5-9ad7-be6123e8c9ee'),
	(1798894218956610343, '_platform', 'ntc_ef0a2331-1f0f-41db-81be-b55af8ef7450'),
	(1798894218956611054, '_platform', 'ntc_8c3c8e58-4994-4f68-8c53-b4353c2a615e'),
	(1798894218956611885, '_platform', 'ntc_fd235080-6496-4118-912a-c5081638550c'),
	(1798894218956612576, '_platform', 'ntc_0e5f1e08-fd56-4e87-b62b-b673f1920051'),
	(1798894218956613137, '_platform', 'ntc_b54c6f7a-bf2c-4652-a992-af056eeab92b'),
	(1798894218956613868, '_platform', 'ntc_f7c7874b-bcf9-4d85-854c-fd10b96d7d38'),
	(1798894219037471456, 'acme', 'outage-9'),
	(1798894219132730978, 'acme', 'outage-10'),
	(1798894219231132532, 'acme', 'outage-11'),
	(1798894219338698145, 'acme', 'outage-12'),
	(1798894219435342569, 'acme', 'outage-13'),
	(1798894219466441002, '_platform', 'ntc_26b5b9c6-192a-4d98-a7e2-fa6993b8a8bd'),
	(1798894219466454913, '_platform', 'ntc_fd779d2b-64ec-4000-8bf0-277b9d62bd1b'),
	(1798894219466455664, '_platform', 'ntc_0c71e91c-530e-4fc9-a5aa-0413a87f4019'),
	(1798894219466456415, '_platform', 'ntc_619222c3-612d-4d56-a4c0-93371c9da764'),
	(1798894219466457106, '_platform', 'ntc_d724cdd6-fcf0-4eb8-b1bd-d6476a084647'),
	(1798894219524114452, 'acme', 'outage-14'),
	(1798894219602905197, 'acme', 'outage-15'),
	(1798894219675032204, 'acme', 'outage-16'),
	(1798894219771693303, 'acme', 'outage-17'),
	(1798894219879404593, 'acme', 'outage-18'),
	(1798894219966367727, 'acme', 'outage-19'),
	(1798894219984639890, '_platform', 'ntc_442e7bb4-9900-4fba-8f2c-c5a02eed1c03'),
	(1798894219984651728, '_platform', 'ntc_48598275-ee33-46cd-8456-1ef8fab92858'),
	(1798894219984652559, '_platform', 'ntc_8df7d6a3-6fcc-4273-9df3-3d5b3d4c78b0'),
	(1798894219984653360, '_platform', 'ntc_141f0810-b9c1-4725-8378-616292d67945'),
	(1798894219984654131, '_platform', 'ntc_e8ff9680-9bb1-49a7-8e9d-cdbf23e2811c'),
	(1798894219984654652, '_platform', 'ntc_c253c12b-fa8d-446f-b68a-635997ff1ea7'),
	(1798894220049772034, 'acme', 'outage-20'),
	(1798894220162861646, 'acme', 'circuit'),
	(1798894220294006203, 'acme', 'leased-1'),
	(1798894220308351990, 'acme', 'leased-2'),
	(1798894220332771471, 'acme', 'busy'),
	(1798894220348711956, 'acme', 'paced'),
	(1798894220460292250, 'acme', 'limited'),
	(1798894220479291207, 'acme', 'own-1'),
	(1798894220497289050, 'acme', 'source-1'),
	(1798894220516734242, '_platform', 'ntc_df8e8135-a1d8-4184-ab4d-99a2030364b1'),
	(1798894220516737798, '_platform', 'ntc_5f3c6eb6-b8c0-41bf-9f3d-35f6e8fe4784'),
	(1798894220534028677, 'acme', 'source-2'),
	(1798894220516253916, 'acme', 'own-2'),
	(1798894221392193009, 'acme', 'retrying'),
	(1798894221545434537, 'acme', 'live'),
	(1798894221611585220, 'acme', 'test_18f6f4c37ba94ec4'),
	(1798894221781003946, 'acme', 'bulk');
INSERT INTO public.event_types VALUES
	('order.refunded', '', NULL, '\x7b227265717569726564223a5b22616273656e74225d7d', '2027-01-02 12:50:09.778739+00');
INSERT INTO public.events_1797552000000000000 VALUES
	(1798894207497517082, '2027-01-02 12:50:07.463959+00', NULL, 'acme', 'delivered', 'delivered', NULL, NULL, NULL, NULL, '\x7b226f66223a2264656c697665726564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894207656408372, '2027-01-02 12:50:07.656408+00', NULL, 'acme', 'resent', 'delivered', NULL, NULL, NULL, NULL, '\x7b226f66223a22726573656e74222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894207741963907, '2027-01-02 12:50:07.741963+00', NULL, 'acme', 'erased', 'delivered', NULL, NULL, NULL, NULL, NULL),
	(1798894207857735099, '2027-01-02 12:50:07.857735+00', NULL, 'acme', 'exhausted', 'exhausted', NULL, NULL, NULL, NULL, '\x7b226f66223a22657868617573746564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894207960492160, '2027-01-02 12:50:07.960492+00', NULL, 'acme', 'canceled', 'paused', NULL, NULL, NULL, NULL, '\x7b226f66223a2263616e63656c6564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894208020349517, '2027-01-02 12:50:08.020349+00', NULL, 'acme', 'replayed-1', 'replayed', NULL, NULL, NULL, NULL, '\x7b226f66223a227265706c617965642d31222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894208082732320, '2027-01-02 12:50:08.082732+00', NULL, 'acme', 'replayed-2', 'replayed', NULL, NULL, NULL, NULL, '\x7b226f66223a227265706c617965642d32222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894208326432576, '2027-01-02 12:50:08.326432+00', NULL, '_platform', 'ntc_9e94d1d3-b1f9-420a-bc3d-67ca0886967e', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a22657868617573746564222c2264656c69766572795f6964223a22646c765f3138663666346330343764653335626263222c226576656e745f6964223a22657868617573746564222c226576656e745f74797065223a22657868617573746564222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894208326449831, '2027-01-02 12:50:08.326449+00', NULL, '_platform', 'ntc_08b06672-b219-4e41-8cb1-1d5da55f5e91', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a227265706c61796564222c2264656c69766572795f6964223a22646c765f3138663666346330353138663832346465222c226576656e745f6964223a227265706c617965642d31222c226576656e745f74797065223a227265706c61796564222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894208591944878, '2027-01-02 12:50:08.591944+00', NULL, 'acme', 'replayed-3', 'replayed', NULL, NULL, NULL, NULL, '\x7b226f66223a227265706c617965642d33222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894208840138065, '2027-01-02 12:50:08.840138+00', NULL, '_platform', 'ntc_711ecd3d-0201-4678-9dcb-4f5ae906cd1e', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a227265706c61796564222c2264656c69766572795f6964223a22646c765f3138663666346330353534373635323065222c226576656e745f6964223a227265706c617965642d32222c226576656e745f74797065223a227265706c61796564222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894209086791573, '2027-01-02 12:50:09.086791+00', NULL, 'acme', 'replayed-4', 'replayed', NULL, NULL, NULL, NULL, '\x7b226f66223a227265706c617965642d34222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894209350221756, '2027-01-02 12:50:09.350221+00', NULL, '_platform', 'ntc_5bbc0d04-d4ca-4983-894f-c9802b3540ea', 'pombo.endpoint.failing', NULL, NULL, NULL, NULL, '\x7b2274656e616e7422203a202261636d65222c2022656e64706f696e745f696422203a2022657868617573746564222c20226661696c7572657322203a20312c202264697361626c65645f726561736f6e22203a206e756c6c7d'),
	(1798894209350238030, '2027-01-02 12:50:09.350238+00', NULL, '_platform', 'ntc_e94c52ec-fd10-4104-a028-14fe65de6a96', 'pombo.endpoint.failing', NULL, NULL, NULL, NULL, '\x7b2274656e616e7422203a202261636d65222c2022656e64706f696e745f696422203a20227265706c61796564222c20226661696c7572657322203a20322c202264697361626c65645f726561736f6e22203a206e756c6c7d'),
	(1798894209350238761, '2027-01-02 12:50:09.350238+00', NULL, '_platform', 'ntc_100872e6-8f01-4f23-bf03-f247bf3ce209', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a227265706c61796564222c2264656c69766572795f6964223a22646c765f3138663666346330373361313563616565222c226576656e745f6964223a227265706c617965642d33222c226576656e745f74797065223a227265706c61796564222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894209862154511, '2027-01-02 12:50:09.862154+00', NULL, 'acme', 'paused', 'paused', NULL, NULL, NULL, NULL, '\x7b226f66223a22706175736564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894209862384464, '2027-01-02 12:50:09.856553+00', NULL, '_platform', 'ntc_90251248-024e-43a1-96b9-1150c4c8f763', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a227265706c61796564222c2264656c69766572795f6964223a22646c765f3138663666346330393132303166393565222c226576656e745f6964223a227265706c617965642d34222c226576656e745f74797065223a227265706c61796564222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894209903395141, '2027-01-02 12:50:09.903395+00', '2027-01-03 12:50:09.902006+00', 'acme', 'scheduled', 'scheduled', NULL, NULL, NULL, NULL, '\x7b226f66223a227363686564756c6564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894209915035772, '2027-01-02 12:50:09.915035+00', NULL, 'acme', 'disabled', 'disabled', NULL, NULL, NULL, NULL, '\x7b226f66223a2264697361626c6564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894209925258930, '2027-01-02 12:50:09.925258+00', NULL, 'acme', 'retry-after', 'retry-after', NULL, NULL, NULL, NULL, '\x7b226f66223a2272657472792d6166746572222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894210379047000, '2027-01-02 12:50:10.379047+00', NULL, '_platform', 'ntc_20e3d31d-2eb7-44c5-b4fd-b00ad2a982e4', 'pombo.endpoint.disabled', NULL, NULL, NULL, NULL, '\x7b2274656e616e7422203a202261636d65222c2022656e64706f696e745f696422203a202264697361626c6564222c20226661696c7572657322203a20302c202264697361626c65645f726561736f6e22203a2022676f6e65227d'),
	(1798894218295450874, '2027-01-02 12:50:18.29365+00', '2027-01-03 12:50:09.902006+00', 'acme', 'outage-later', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d6c61746572222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218307862666, '2027-01-02 12:50:18.307862+00', NULL, 'acme', 'outage-1', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d31222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218407860048, '2027-01-02 12:50:18.40786+00', NULL, 'acme', 'outage-2', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d32222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218431648709, '2027-01-02 12:50:18.431648+00', NULL, '_platform', 'ntc_cef349fc-9893-458d-b3b0-c4edba7c0871', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332623662653830386164222c226576656e745f6964223a226f75746167652d31222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218502022320, '2027-01-02 12:50:18.502022+00', NULL, 'acme', 'outage-3', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d33222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218583574694, '2027-01-02 12:50:18.583574+00', NULL, 'acme', 'outage-4', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d34222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218699302171, '2027-01-02 12:50:18.699302+00', NULL, 'acme', 'outage-5', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d35222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218788040202, '2027-01-02 12:50:18.78804+00', NULL, 'acme', 'outage-6', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d36222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218862153041, '2027-01-02 12:50:18.862153+00', NULL, 'acme', 'outage-7', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d37222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218946318823, '2027-01-02 12:50:18.946318+00', NULL, 'acme', 'outage-8', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d38222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894218956597494, '2027-01-02 12:50:18.956597+00', NULL, '_platform', 'ntc_28c688be-3d85-42e5-9ad7-be6123e8c9ee', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332626362343537353064222c226576656e745f6964223a226f75746167652d32222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218956610343, '2027-01-02 12:50:18.95661+00', NULL, '_platform', 'ntc_ef0a2331-1f0f-41db-81be-b55af8ef7450', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332633235313234623064222c226576656e745f6964223a226f75746167652d33222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218956611054, '2027-01-02 12:50:18.956611+00', NULL, '_platform', 'ntc_8c3c8e58-4994-4f68-8c53-b4353c2a615e', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332633732643838613664222c226576656e745f6964223a226f75746167652d34222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218956611885, '2027-01-02 12:50:18.956611+00', NULL, '_platform', 'ntc_fd235080-6496-4118-912a-c5081638550c', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332636531333635316264222c226576656e745f6964223a226f75746167652d35222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218956612576, '2027-01-02 12:50:18.956612+00', NULL, '_platform', 'ntc_0e5f1e08-fd56-4e87-b62b-b673f1920051', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332643335643665306164222c226576656e745f6964223a226f75746167652d36222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218956613137, '2027-01-02 12:50:18.956613+00', NULL, '_platform', 'ntc_b54c6f7a-bf2c-4652-a992-af056eeab92b', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332643763383464353164222c226576656e745f6964223a226f75746167652d37222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894218956613868, '2027-01-02 12:50:18.956613+00', NULL, '_platform', 'ntc_f7c7874b-bcf9-4d85-854c-fd10b96d7d38', 'pombo.endpoint.failing', NULL, NULL, NULL, NULL, '\x7b2274656e616e7422203a202261636d65222c2022656e64706f696e745f696422203a202263697263756974222c20226661696c7572657322203a20372c202264697361626c65645f726561736f6e22203a206e756c6c7d'),
	(1798894219037471456, '2027-01-02 12:50:19.037471+00', NULL, 'acme', 'outage-9', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d39222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219132730978, '2027-01-02 12:50:19.13273+00', NULL, 'acme', 'outage-10', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3130222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219231132532, '2027-01-02 12:50:19.231132+00', NULL, 'acme', 'outage-11', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3131222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219435342569, '2027-01-02 12:50:19.435342+00', NULL, 'acme', 'outage-13', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3133222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219466441002, '2027-01-02 12:50:19.466441+00', NULL, '_platform', 'ntc_26b5b9c6-192a-4d98-a7e2-fa6993b8a8bd', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332646363633931653764222c226576656e745f6964223a226f75746167652d38222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219466454913, '2027-01-02 12:50:19.466454+00', NULL, '_platform', 'ntc_fd779d2b-64ec-4000-8bf0-277b9d62bd1b', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332653233623732653064222c226576656e745f6964223a226f75746167652d39222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219466455664, '2027-01-02 12:50:19.466455+00', NULL, '_platform', 'ntc_0c71e91c-530e-4fc9-a5aa-0413a87f4019', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332653765386665363264222c226576656e745f6964223a226f75746167652d3130222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219466456415, '2027-01-02 12:50:19.466456+00', NULL, '_platform', 'ntc_619222c3-612d-4d56-a4c0-93371c9da764', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332656463363762373464222c226576656e745f6964223a226f75746167652d3131222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219466457106, '2027-01-02 12:50:19.466457+00', NULL, '_platform', 'ntc_d724cdd6-fcf0-4eb8-b1bd-d6476a084647', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332663432666364613164222c226576656e745f6964223a226f75746167652d3132222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219602905197, '2027-01-02 12:50:19.602905+00', NULL, 'acme', 'outage-15', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3135222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219771693303, '2027-01-02 12:50:19.771693+00', NULL, 'acme', 'outage-17', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3137222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219966367727, '2027-01-02 12:50:19.966367+00', NULL, 'acme', 'outage-19', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3139222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219984639890, '2027-01-02 12:50:19.984639+00', NULL, '_platform', 'ntc_442e7bb4-9900-4fba-8f2c-c5a02eed1c03', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332663966323761653964222c226576656e745f6964223a226f75746167652d3133222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219984651728, '2027-01-02 12:50:19.984651+00', NULL, '_platform', 'ntc_48598275-ee33-46cd-8456-1ef8fab92858', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346332666633643038313464222c226576656e745f6964223a226f75746167652d3134222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219984652559, '2027-01-02 12:50:19.984652+00', NULL, '_platform', 'ntc_8df7d6a3-6fcc-4273-9df3-3d5b3d4c78b0', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346333303365663438366464222c226576656e745f6964223a226f75746167652d3135222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219984653360, '2027-01-02 12:50:19.984653+00', NULL, '_platform', 'ntc_141f0810-b9c1-4725-8378-616292d67945', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346333303833626461386364222c226576656e745f6964223a226f75746167652d3136222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219984654131, '2027-01-02 12:50:19.984654+00', NULL, '_platform', 'ntc_e8ff9680-9bb1-49a7-8e9d-cdbf23e2811c', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346333306466656338663764222c226576656e745f6964223a226f75746167652d3137222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219984654652, '2027-01-02 12:50:19.984654+00', NULL, '_platform', 'ntc_c253c12b-fa8d-446f-b68a-635997ff1ea7', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346333313436613534333164222c226576656e745f6964223a226f75746167652d3138222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894220162861646, '2027-01-02 12:50:20.161476+00', NULL, 'acme', 'circuit', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a2263697263756974222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220308351990, '2027-01-02 12:50:20.308351+00', NULL, 'acme', 'leased-2', 'leased', NULL, NULL, NULL, NULL, '\x7b226f66223a226c65617365642d32222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220348711956, '2027-01-02 12:50:20.348711+00', NULL, 'acme', 'paced', 'limited', NULL, NULL, NULL, NULL, '\x7b226f66223a227061636564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220479291207, '2027-01-02 12:50:20.479291+00', NULL, 'acme', 'own-1', 'order.placed', 'own', NULL, NULL, NULL, '\x7b226f66223a226f776e2d31222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220516734242, '2027-01-02 12:50:20.516734+00', NULL, '_platform', 'ntc_df8e8135-a1d8-4184-ab4d-99a2030364b1', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346333313939393437656664222c226576656e745f6964223a226f75746167652d3139222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894220516737798, '2027-01-02 12:50:20.516737+00', NULL, '_platform', 'ntc_5f3c6eb6-b8c0-41bf-9f3d-35f6e8fe4784', 'pombo.delivery.exhausted', NULL, NULL, NULL, NULL, '\x7b2274656e616e74223a2261636d65222c22656e64706f696e745f6964223a2263697263756974222c2264656c69766572795f6964223a22646c765f3138663666346333316539316565303264222c226576656e745f6964223a226f75746167652d3230222c226576656e745f74797065223a2263697263756974222c227374617475735f636f6465223a3530302c226361757365223a22737461747573227d'),
	(1798894219338698145, '2027-01-02 12:50:19.338698+00', NULL, 'acme', 'outage-12', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3132222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219524114452, '2027-01-02 12:50:19.524114+00', NULL, 'acme', 'outage-14', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3134222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219675032204, '2027-01-02 12:50:19.675032+00', NULL, 'acme', 'outage-16', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3136222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894219879404593, '2027-01-02 12:50:19.879404+00', NULL, 'acme', 'outage-18', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3138222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220049772034, '2027-01-02 12:50:20.049772+00', NULL, 'acme', 'outage-20', 'circuit', NULL, NULL, NULL, NULL, '\x7b226f66223a226f75746167652d3230222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220294006203, '2027-01-02 12:50:20.294006+00', NULL, 'acme', 'leased-1', 'leased', NULL, NULL, NULL, NULL, '\x7b226f66223a226c65617365642d31222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220332771471, '2027-01-02 12:50:20.332771+00', NULL, 'acme', 'busy', 'leased', NULL, NULL, NULL, NULL, '\x7b226f66223a2262757379222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220460292250, '2027-01-02 12:50:20.460292+00', NULL, 'acme', 'limited', 'limited', NULL, NULL, NULL, NULL, '\x7b226f66223a226c696d69746564222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220497289050, '2027-01-02 12:50:20.497289+00', NULL, 'acme', 'source-1', 'order.placed', 'source', NULL, NULL, NULL, '\x7b226f66223a22736f757263652d31222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220534028677, '2027-01-02 12:50:20.534028+00', NULL, 'acme', 'source-2', 'order.placed', 'source', NULL, NULL, NULL, '\x7b226f66223a22736f757263652d32222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894220516253916, '2027-01-02 12:50:20.516253+00', NULL, 'acme', 'own-2', 'order.placed', 'own', NULL, NULL, NULL, '\x7b226f66223a226f776e2d32222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894221392193009, '2027-01-02 12:50:21.392193+00', NULL, 'acme', 'retrying', 'retrying', NULL, NULL, NULL, NULL, '\x7b226f66223a227265747279696e67222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894221545434537, '2027-01-02 12:50:21.545434+00', NULL, 'acme', 'live', 'live', NULL, NULL, NULL, NULL, '\x7b226f66223a226c697665222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d'),
	(1798894221611585220, '2027-01-02 12:50:21.611585+00', NULL, 'acme', 'test_18f6f4c37ba94ec4', 'paused', NULL, NULL, NULL, NULL, '\x7b7d'),
	(1798894221781003946, '2027-01-02 12:50:21.781003+00', NULL, 'acme', 'bulk', 'bulk', NULL, NULL, NULL, NULL, '\x7b226f66223a2262756c6b222c2022746f74616c223a312e31302c22626967223a393030373139393235343734303939332c226e616d65223a224a6f735c7530306539227d');
INSERT INTO public.fleet VALUES
	(true, 3, false, NULL);
INSERT INTO public.migrations VALUES
	('0001_endpoints', '2027-01-02 12:50:03.709506+00'),
	('0002_log', '2027-01-02 12:50:03.709506+00'),
	('0003_access', '2027-01-02 12:50:03.709506+00'),
	('0004_delivery_path', '2027-01-02 12:50:03.709506+00'),
	('0005_jobs', '2027-01-02 12:50:03.709506+00');
INSERT INTO public.periods VALUES
	(1797552000000000000, 1808064000000000000);
INSERT INTO public.profile_revisions VALUES
	(-8676435134469764451, '\x7b22626f6479223a227b5c22747970655c223a205c227b7b747970657d7d5c222c205c2274696d657374616d705c223a205c227b7b637265617465645f61747d7d5c222c205c22646174615c223a205c227b7b646174617d7d5c227d222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a227374616e64617264222c22686561646572223a22776562686f6f6b2d7369676e6174757265222c2269645f686561646572223a22776562686f6f6b2d6964222c2274696d657374616d705f686561646572223a22776562686f6f6b2d74696d657374616d70222c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313573222c227265747279223a5b5d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d'),
	(-7742277950289779291, '\x7b22626f6479223a227b5c2269645c223a205c227b7b69647d7d5c222c205c227469706f5c223a205c227b7b747970657d7d5c222c205c2263726961646f5f656d5c223a205c227b7b637265617465645f61747d7d5c222c205c22636f6e7461746f5c223a205c227b7b636f6e746578742e636f6e7461746f7d7d5c222c205c226461646f735c223a205c227b7b646174617d7d5c227d5c6e222c22757365725f6167656e74223a225061706561646f722d576562686f6f6b73222c2268656164657273223a7b22582d5061706561646f722d456e7472656761223a227b7b69647d7d222c22582d5061706561646f722d4576656e746f223a227b7b747970657d7d227d2c227369676e6174757265223a7b22736368656d65223a2274696d657374616d706564222c22686561646572223a22582d5061706561646f722d417373696e6174757261222c2269645f686561646572223a6e756c6c2c2274696d657374616d705f686561646572223a6e756c6c2c2265643235353139223a66616c73652c22746f6c6572616e6365223a2231356d227d2c2274696d656f7574223a22313073222c227265747279223a5b22316d222c22356d222c2233306d222c223268222c223668225d2c22686f6e6f75725f72657472795f6166746572223a66616c73652c22636972637569745f627265616b6572223a66616c73652c2264697361626c655f6f6e5f676f6e65223a66616c73652c2264697361626c655f6166746572223a6e756c6c7d'),
	(-7027384635520207283, '\x7b22626f6479223a225c227b7b646174617d7d5c22222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a227374616e64617264222c22686561646572223a22737669782d7369676e6174757265222c2269645f686561646572223a22737669782d6964222c2274696d657374616d705f686561646572223a22737669782d74696d657374616d70222c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313573222c227265747279223a5b223573222c22356d222c2233306d222c223268222c223568222c22313068222c22313468222c22323068222c2231646179225d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d'),
	(-1462033471077643507, '\x7b22626f6479223a225c227b7b646174617d7d5c22222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b22582d4769744875622d44656c6976657279223a227b7b69647d7d222c22582d4769744875622d4576656e74223a227b7b747970657d7d227d2c227369676e6174757265223a7b22736368656d65223a22626f6479222c22686561646572223a22582d4875622d5369676e61747572652d323536222c2269645f686561646572223a22776562686f6f6b2d6964222c2274696d657374616d705f686561646572223a22776562686f6f6b2d74696d657374616d70222c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313073222c227265747279223a5b223573222c22356d222c2233306d222c223268222c223568222c22313068222c22313468222c22323068222c2231646179225d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d'),
	(-907565675383241634, '\x7b22626f6479223a227b5c22747970655c223a205c227b7b747970657d7d5c222c205c2274696d657374616d705c223a205c227b7b637265617465645f61747d7d5c222c205c22646174615c223a205c227b7b646174617d7d5c227d222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a227374616e64617264222c22686561646572223a22776562686f6f6b2d7369676e6174757265222c2269645f686561646572223a22776562686f6f6b2d6964222c2274696d657374616d705f686561646572223a22776562686f6f6b2d74696d657374616d70222c2265643235353139223a747275652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313573222c227265747279223a5b223573222c22356d222c2233306d222c223268222c223568222c22313068222c22313468222c22323068222c2231646179225d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d'),
	(2255115042704771305, '\x7b22626f6479223a227b5c2269645c223a205c227b7b69647d7d5c222c205c226f626a6563745c223a205c226576656e745c222c205c22747970655c223a205c227b7b747970657d7d5c222c205c22637265617465645c223a205c227b7b637265617465645f756e69787d7d5c222c205c22646174615c223a207b5c226f626a6563745c223a205c227b7b646174617d7d5c227d7d5c6e222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a2274696d657374616d706564222c22686561646572223a225374726970652d5369676e6174757265222c2269645f686561646572223a22776562686f6f6b2d6964222c2274696d657374616d705f686561646572223a22776562686f6f6b2d74696d657374616d70222c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313573222c227265747279223a5b223573222c22356d222c2233306d222c223268222c223568222c22313068222c22313468222c22323068222c2231646179225d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d'),
	(2591107993955951550, '\x7b22626f6479223a227b5c2269645c223a205c227b7b69647d7d5c222c205c22747970655c223a205c227b7b747970657d7d5c222c205c22637265617465645f61745c223a205c227b7b637265617465645f61747d7d5c222c205c22646174615c223a205c227b7b646174617d7d5c227d222c22757365725f6167656e74223a2243617069766172612d576562686f6f6b73222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a2274696d657374616d706564222c22686561646572223a22782d63617069766172612d7369676e6174757265222c2269645f686561646572223a6e756c6c2c2274696d657374616d705f686561646572223a6e756c6c2c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313573222c227265747279223a5b22316d222c22356d222c2232356d222c22326820356d222c223130682032356d225d2c22686f6e6f75725f72657472795f6166746572223a66616c73652c22636972637569745f627265616b6572223a66616c73652c2264697361626c655f6f6e5f676f6e65223a66616c73652c2264697361626c655f6166746572223a6e756c6c7d'),
	(5844420990072037440, '\x7b22626f6479223a227b5c22747970655c223a205c227b7b747970657d7d5c222c205c2274696d657374616d705c223a205c227b7b637265617465645f61747d7d5c222c205c22646174615c223a205c227b7b646174617d7d5c227d222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a227374616e64617264222c22686561646572223a22776562686f6f6b2d7369676e6174757265222c2269645f686561646572223a22776562686f6f6b2d6964222c2274696d657374616d705f686561646572223a22776562686f6f6b2d74696d657374616d70222c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22326d222c227265747279223a5b223873225d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d'),
	(7475596573104416596, '\x7b22626f6479223a227b5c22747970655c223a205c227b7b747970657d7d5c222c205c2274696d657374616d705c223a205c227b7b637265617465645f61747d7d5c222c205c22646174615c223a205c227b7b646174617d7d5c227d222c22757365725f6167656e74223a22506f6d626f222c2268656164657273223a7b7d2c227369676e6174757265223a7b22736368656d65223a227374616e64617264222c22686561646572223a22776562686f6f6b2d7369676e6174757265222c2269645f686561646572223a22776562686f6f6b2d6964222c2274696d657374616d705f686561646572223a22776562686f6f6b2d74696d657374616d70222c2265643235353139223a66616c73652c22746f6c6572616e6365223a22356d227d2c2274696d656f7574223a22313573222c227265747279223a5b223573222c22356d222c2233306d222c223268222c223568222c22313068222c22313468222c22323068222c2231646179225d2c22686f6e6f75725f72657472795f6166746572223a747275652c22636972637569745f627265616b6572223a747275652c2264697361626c655f6f6e5f676f6e65223a747275652c2264697361626c655f6166746572223a223564617973227d');
INSERT INTO public.replay_cursors VALUES
	('rpl_01a2d673-4a4f-73ff-a41c-b8d0ad1a3cc7', 14, 1798894208082732321, 2, '2027-01-02 12:50:22.003867+00');
INSERT INTO public.replays VALUES
	('rpl_01a2d673-4a4f-73ff-a41c-b8d0ad1a3cc7', 'acme', 'replayed', 'failed', 1798894207497517082, 1798894209615079057, '2027-01-02 12:50:09.614227+00', NULL);
INSERT INTO public.tenants VALUES
	('acme', NULL, NULL, 21, false, NULL, '2027-01-02 12:50:07.230913+00');
INSERT INTO public.waiting VALUES
	(14, 1798894208020349517, '2027-01-02 12:50:09.715338+00', 0, 1049857857, 0, false, 'held', NULL, NULL),
	(14, 1798894208082732320, '2027-01-02 12:50:09.715338+00', 0, 684270268, 0, false, 'held', NULL, NULL),
	(9, 1798894209862154511, '2027-01-02 12:50:09.863501+00', 0, 0, 0, false, 'held', NULL, NULL),
	(5, 1798894209903395141, '2027-01-03 12:50:09.902006+00', 0, 0, 0, false, 'held', NULL, NULL),
	(6, 1798894209915035772, '2027-01-02 12:50:09.919557+00', 0, 1, 0, false, 'held', NULL, NULL),
	(7, 1798894209925258930, '2027-01-02 12:50:17.992274+00', 0, 2, 1, false, 'held', NULL, NULL),
	(13, 1798894220162861646, '2027-01-02 12:50:20.17227+00', 0, 0, 0, false, 'held', NULL, NULL),
	(10, 1798894220348711956, '2027-01-02 12:52:25.386833+00', 0, 1, 0, false, 'paced', NULL, NULL),
	(10, 1798894220460292250, '2027-01-02 12:50:20.460869+00', 0, 0, 0, false, 'held', NULL, NULL),
	(11, 1798894220534028677, '2027-01-02 12:50:20.534471+00', 0, 0, 0, false, 'held', 'source', 3),
	(11, 1798894220479291207, '2027-01-02 12:52:25.532844+00', 0, 1, 0, false, 'paced', 'own', 1),
	(11, 1798894220497289050, '2027-01-02 12:52:25.532844+00', 0, 1, 0, false, 'paced', 'source', 2),
	(11, 1798894220516253916, '2027-01-02 12:50:20.560194+00', 0, 0, 0, false, 'held', 'own', 4),
	(4, 1798894220332771471, '2027-01-02 12:50:20.337735+00', 0, 1, 0, false, 'held', NULL, NULL),
	(4, 1798894220294006203, '2027-01-02 12:52:26.322169+00', 0, 1, 0, false, 'leased', NULL, NULL),
	(4, 1798894220308351990, '2027-01-02 12:52:26.347571+00', 0, 1, 0, false, 'leased', NULL, NULL),
	(3, 1798894221392193009, '2027-01-02 12:50:29.438436+00', 0, 1, 1, false, 'live', NULL, NULL),
	(8, 1798894221545434537, '2027-01-02 12:50:21.546772+00', 0, 0, 0, false, 'live', NULL, NULL),
	(1, 1798894207656408372, '1970-01-01 00:00:00+00', 1, 0, 0, true, 'held', NULL, NULL),
	(9, 1798894221611585220, '1970-01-01 00:00:00+00', 0, 0, 0, true, 'held', NULL, NULL),
	(2, 1798894221781003946, '2027-01-02 12:50:21.785425+00', 0, 0, 0, false, 'bulk', NULL, NULL);
SELECT pg_catalog.setval('public.audit_position_seq', 30, true);
SELECT pg_catalog.setval('public.endpoints_key_seq', 17, true);
SELECT pg_catalog.setval('public.erasures_key_seq', 1, false);
SELECT pg_catalog.setval('public.notices_position_seq', 29, true);
SELECT pg_catalog.setval('public.waiting_positions', 4, true);
SELECT pg_catalog.setval('public.waiting_resends', 1, true);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (endpoint, stamp, at);
ALTER TABLE ONLY public.attempts_1797552000000000000
    ADD CONSTRAINT attempts_1797552000000000000_pkey PRIMARY KEY (endpoint, stamp, at);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (endpoint, stamp);
ALTER TABLE ONLY public.deliveries_1797552000000000000
    ADD CONSTRAINT deliveries_1797552000000000000_pkey PRIMARY KEY (endpoint, stamp);
ALTER TABLE ONLY public.endpoint_revisions
    ADD CONSTRAINT endpoint_revisions_pkey PRIMARY KEY (endpoint, revision);
ALTER TABLE ONLY public.endpoint_stats
    ADD CONSTRAINT endpoint_stats_pkey PRIMARY KEY (endpoint, minute);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.event_ids
    ADD CONSTRAINT event_ids_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (tenant, stamp);
ALTER TABLE ONLY public.events_1797552000000000000
    ADD CONSTRAINT events_1797552000000000000_pkey PRIMARY KEY (tenant, stamp);
ALTER TABLE ONLY public.fleet
    ADD CONSTRAINT fleet_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.periods
    ADD CONSTRAINT periods_pkey PRIMARY KEY (starts);
ALTER TABLE ONLY public.portal_sessions
    ADD CONSTRAINT portal_sessions_link_hash_key UNIQUE (link_hash);
ALTER TABLE ONLY public.portal_sessions
    ADD CONSTRAINT portal_sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.profile_revisions
    ADD CONSTRAINT profile_revisions_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.replay_cursors
    ADD CONSTRAINT replay_cursors_pkey PRIMARY KEY (replay, endpoint);
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.waiting
    ADD CONSTRAINT waiting_pkey PRIMARY KEY (endpoint, stamp, resend);
CREATE INDEX audit_of_tenant ON public.audit USING btree (tenant, "position");
CREATE INDEX connections_of_tenant ON public.connections USING btree (tenant, id);
CREATE INDEX deliveries_failed ON ONLY public.deliveries USING btree (endpoint, status, stamp) WHERE (status <> 'delivered'::text);
CREATE INDEX deliveries_1797552000000000000_endpoint_status_stamp_idx ON public.deliveries_1797552000000000000 USING btree (endpoint, status, stamp) WHERE (status <> 'delivered'::text);
CREATE INDEX endpoint_stats_oldest ON public.endpoint_stats USING btree (minute);
CREATE UNIQUE INDEX endpoints_by_id ON public.endpoints USING btree (tenant, id) WHERE (deleted_at IS NULL);
CREATE INDEX endpoints_of_tenant ON public.endpoints USING btree (tenant, key);
CREATE INDEX events_by_subject ON ONLY public.events USING gin (subjects) WHERE (subjects IS NOT NULL);
CREATE INDEX events_1797552000000000000_subjects_idx ON public.events_1797552000000000000 USING gin (subjects) WHERE (subjects IS NOT NULL);
CREATE INDEX events_by_type ON ONLY public.events USING btree (tenant, type, stamp) WHERE (type IS NOT NULL);
CREATE INDEX events_1797552000000000000_tenant_type_stamp_idx ON public.events_1797552000000000000 USING btree (tenant, type, stamp) WHERE (type IS NOT NULL);
CREATE INDEX portal_sessions_of_key ON public.portal_sessions USING btree (key_id);
CREATE INDEX portal_sessions_oldest ON public.portal_sessions USING btree (expires_at);
CREATE INDEX replay_cursors_due ON public.replay_cursors USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX replays_of_tenant ON public.replays USING btree (tenant, id);
CREATE INDEX tenants_newest ON public.tenants USING btree (created_at, id);
CREATE INDEX waiting_held ON public.waiting USING btree (endpoint, ((ordering_key IS NOT NULL)), due_at) WHERE (place = 'held'::text);
CREATE INDEX waiting_in_order ON public.waiting USING btree (endpoint, ordering_key, "position") WHERE (ordering_key IS NOT NULL);
CREATE INDEX waiting_overdue ON public.waiting USING btree (place, due_at) WHERE (place <> 'held'::text);
CREATE INDEX waiting_paced ON public.waiting USING btree (endpoint) WHERE (place = 'paced'::text);
ALTER INDEX public.attempts_pkey ATTACH PARTITION public.attempts_1797552000000000000_pkey;
ALTER INDEX public.deliveries_failed ATTACH PARTITION public.deliveries_1797552000000000000_endpoint_status_stamp_idx;
ALTER INDEX public.deliveries_pkey ATTACH PARTITION public.deliveries_1797552000000000000_pkey;
ALTER INDEX public.events_pkey ATTACH PARTITION public.events_1797552000000000000_pkey;
ALTER INDEX public.events_by_subject ATTACH PARTITION public.events_1797552000000000000_subjects_idx;
ALTER INDEX public.events_by_type ATTACH PARTITION public.events_1797552000000000000_tenant_type_stamp_idx;
ALTER TABLE ONLY public.connections
    ADD CONSTRAINT connections_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id);
ALTER TABLE ONLY public.endpoint_revisions
    ADD CONSTRAINT endpoint_revisions_endpoint_fkey FOREIGN KEY (endpoint) REFERENCES public.endpoints(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id);
ALTER TABLE ONLY public.portal_sessions
    ADD CONSTRAINT portal_sessions_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.api_keys(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.replay_cursors
    ADD CONSTRAINT replay_cursors_endpoint_fkey FOREIGN KEY (endpoint) REFERENCES public.endpoints(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.replay_cursors
    ADD CONSTRAINT replay_cursors_replay_fkey FOREIGN KEY (replay) REFERENCES public.replays(id) ON DELETE CASCADE;
