-- Reads events by their keys. Of an event that is larger than `most_bytes`, gives the size and no payload.
CREATE FUNCTION functions.load_events(e_tenant text[], e_stamp bigint[], most_bytes integer) RETURNS TABLE (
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
