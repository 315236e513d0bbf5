-- An event is *loose*, in `events`, until it moves into a pack. The functions of this folder read both. They are
-- STABLE, so that each call sees one moment, at which an event is in one place.

-- Reads events by their keys, in any order. A loose event comes with its payload, unless that is larger than
-- `most_bytes`. A packed one comes with its pack's key.
CREATE FUNCTION functions.load_events(e_tenant text[], e_stamp bigint[], most_bytes integer) RETURNS TABLE (
    tenant text, stamp bigint, id text, type text, created_at timestamptz, deliver_at timestamptz, erased boolean,
    bytes integer,
    data bytea, context bytea, ordering_key text, subjects text[], traceparent text,
    pack bigint, pack_revision integer, pack_chunk integer, data_hash bigint
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    loose bigint;
BEGIN
    RETURN QUERY
        SELECT e.tenant, e.stamp, e.id, e.type, e.created_at, e.deliver_at, e.data IS NULL, e.bytes,
               CASE WHEN e.bytes <= most_bytes THEN e.data END, CASE WHEN e.bytes <= most_bytes THEN e.context END,
               e.ordering_key, e.subjects, e.traceparent,
               NULL::bigint, NULL::integer, NULL::integer, NULL::bigint
        FROM unnest(e_tenant, e_stamp) wanted (tenant, stamp), LATERAL (
            SELECT e.*, coalesce(e.size, octet_length(e.data) + coalesce(octet_length(e.context), 0), 0) AS bytes
            FROM events e WHERE (e.tenant, e.stamp) = (wanted.tenant, wanted.stamp) LIMIT 1
        ) e;
    GET DIAGNOSTICS loose = ROW_COUNT;
    IF loose = cardinality(e_stamp) THEN
        RETURN;
    END IF;

    -- Each pack's arrays are read once, however many of its events are wanted.
    RETURN QUERY
        SELECT p.tenant, e.stamp, e.id, e.type, e.created_at, e.deliver_at, e.stamp = ANY (p.erased), e.size,
               NULL::bytea, NULL::bytea, NULL::text, NULL::text[], NULL::text,
               p.last, p.revision, width_bucket(e.stamp, p.chunk_stamps), e.data_hash
        FROM (
            SELECT wanted.tenant, next.last, array_agg(wanted.stamp) AS stamps
            FROM unnest(e_tenant, e_stamp) wanted (tenant, stamp), LATERAL (
                SELECT p.last FROM packs p WHERE p.tenant = wanted.tenant AND p.last >= wanted.stamp
                ORDER BY p.last LIMIT 1
            ) next
            GROUP BY wanted.tenant, next.last
        ) wanted,
        LATERAL (SELECT * FROM packs p WHERE (p.tenant, p.last) = (wanted.tenant, wanted.last) LIMIT 1) p,
        unnest(p.stamps, p.ids, p.types, p.created_ats, p.deliver_ats, p.sizes, p.data_hashes)
            e (stamp, id, type, created_at, deliver_at, size, data_hash)
        WHERE e.stamp = ANY (wanted.stamps);
END
$$;

-- What is known of some of a tenant's events without their payloads, in any order.
CREATE FUNCTION functions.event_headers(of_tenant text, stamps bigint[]) RETURNS TABLE (
    stamp bigint, id text, type text, created_at timestamptz, deliver_at timestamptz, erased boolean,
    retracted boolean
) LANGUAGE sql STABLE ROWS 50 AS $$
    SELECT DISTINCT ON (stamp) stamp, id, type, created_at, deliver_at, erased,
           EXISTS (SELECT FROM retracted_events r WHERE (r.tenant, r.stamp) = (of_tenant, e.stamp) OFFSET 0)
    FROM functions.load_events(
        e_tenant => array_fill(of_tenant, ARRAY[cardinality(stamps)]), e_stamp => stamps, most_bytes => -1) e
$$;
