-- The stamps of those of these events that are retracted, and that no endpoint has received or is being sent.
CREATE FUNCTION functions.replaceable_events(e_tenant text[], e_stamp bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
        SELECT r.stamp FROM unnest(e_tenant, e_stamp) e (tenant, stamp),
        LATERAL (SELECT * FROM retracted_events WHERE (tenant, stamp) = (e.tenant, e.stamp) LIMIT 1) r
        WHERE (r.in_flight_until > now()) IS NOT TRUE AND NOT EXISTS (
            SELECT FROM endpoints p, LATERAL (
                SELECT FROM deliveries WHERE (endpoint, stamp) = (p.key, r.stamp) AND status = 'delivered'
                -- A replay has moved any earlier success here.
                UNION ALL SELECT FROM attempts WHERE (endpoint, stamp) = (p.key, r.stamp) AND cause IS NULL
                LIMIT 1) success
            WHERE p.tenant = r.tenant OFFSET 0);
END
$$;
