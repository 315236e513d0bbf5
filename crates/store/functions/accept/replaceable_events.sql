-- The stamps of those of these events that are retracted, and that no endpoint has received.
CREATE FUNCTION functions.replaceable_events(e_tenant text[], e_stamp bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
        SELECT r.stamp FROM unnest(e_tenant, e_stamp) e (tenant, stamp),
        LATERAL (SELECT * FROM retracted_events WHERE (tenant, stamp) = (e.tenant, e.stamp) LIMIT 1) r
        WHERE NOT EXISTS (
            SELECT FROM endpoints p,
            LATERAL (SELECT status FROM deliveries WHERE (endpoint, stamp) = (p.key, r.stamp) LIMIT 1) d
            WHERE p.tenant = r.tenant AND d.status = 'delivered' OFFSET 0);
END
$$;
