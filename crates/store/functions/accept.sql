-- Stores events and their deliveries, or stores nothing and returns what stood in the way.
CREATE FUNCTION functions.accept(
    fleet_version bigint, v_tenant text[], v_version bigint[], api_key text[], k_tenant text[], k_id text[],
    k_stamp_in_id bigint[], e_id_holds_stamp boolean[],
    e_stamp bigint[], e_created_at timestamptz[], e_deliver_at timestamptz[], e_tenant text[], e_id text[],
    e_type text[], e_ordering_key text[], e_subjects text[], e_traceparent text[], e_context bytea[], e_data bytea[],
    d_endpoint bigint[], d_stamp bigint[], d_due_at timestamptz[], d_place text[], d_ordering_key text[],
    d_unmatched boolean[]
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
    -- Held rows get times of their own, so that `take` can start after the last one that it took.
    INSERT INTO waiting (endpoint, stamp, due_at, place, ordering_key, position, unmatched)
    SELECT d.endpoint, d.stamp, coalesce(d.due_at, CASE d.place WHEN 'held' THEN clock_timestamp() ELSE now() END),
           d.place, d.ordering_key, CASE WHEN d.ordering_key IS NOT NULL THEN nextval('waiting_positions') END,
           d.unmatched IS TRUE
    FROM (SELECT unnest(d_endpoint), unnest(d_stamp), unnest(d_due_at), unnest(d_place), unnest(d_ordering_key),
                 unnest(d_unmatched))
         d (endpoint, stamp, due_at, place, ordering_key, unmatched);
END
$$;
