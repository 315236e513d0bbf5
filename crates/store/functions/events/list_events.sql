-- Lists a tenant's events from `first_stamp` to `last_stamp`, both included. Packs do not overlap, so to order their
-- events by pack first lets Postgres stop at the pack that fills the list.

-- The `most` oldest, in order.
CREATE FUNCTION functions.oldest_events(of_tenant text, first_stamp bigint, last_stamp bigint, most bigint)
RETURNS SETOF bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    last_pack CONSTANT bigint := functions.last_pack_for(of_tenant => of_tenant, stamp => last_stamp);
BEGIN
    RETURN QUERY
        (SELECT stamp FROM events WHERE tenant = of_tenant AND stamp BETWEEN first_stamp AND last_stamp
         ORDER BY stamp LIMIT most)
        UNION ALL
        (SELECT stamp FROM packs p, unnest(p.stamps) stamp
         WHERE p.tenant = of_tenant AND p.last BETWEEN first_stamp AND last_pack
           AND stamp BETWEEN first_stamp AND last_stamp
         ORDER BY p.last, stamp LIMIT most)
        ORDER BY 1 LIMIT most;
END
$$;

-- The `most` newest, newest first. With `of_type`, only those of that type.
CREATE FUNCTION functions.newest_events(
    of_tenant text, of_type text, first_stamp bigint, last_stamp bigint, most bigint
) RETURNS SETOF bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    last_pack CONSTANT bigint := functions.last_pack_for(of_tenant => of_tenant, stamp => last_stamp);
BEGIN
    IF of_type IS NULL THEN
        RETURN QUERY
            (SELECT stamp FROM events WHERE tenant = of_tenant AND stamp BETWEEN first_stamp AND last_stamp
             ORDER BY stamp DESC LIMIT most)
            UNION ALL
            (SELECT stamp FROM packs p, unnest(p.stamps) stamp
             WHERE p.tenant = of_tenant AND p.last BETWEEN first_stamp AND last_pack
               AND stamp BETWEEN first_stamp AND last_stamp
             ORDER BY p.last DESC, stamp DESC LIMIT most)
            ORDER BY 1 DESC LIMIT most;
    ELSE
        RETURN QUERY
            (SELECT stamp FROM events
             WHERE tenant = of_tenant AND type = of_type AND stamp BETWEEN first_stamp AND last_stamp
             ORDER BY stamp DESC LIMIT most)
            UNION ALL
            (SELECT e.stamp
             FROM pack_types t,
             LATERAL (SELECT stamps, types FROM packs WHERE (tenant, last) = (t.tenant, t.last) LIMIT 1) p,
             unnest(p.stamps, p.types) e (stamp, type)
             WHERE t.tenant = of_tenant AND t.type = of_type AND t.last BETWEEN first_stamp AND last_pack
               AND e.type = of_type AND e.stamp BETWEEN first_stamp AND last_stamp
             ORDER BY t.last DESC, e.stamp DESC LIMIT most)
            ORDER BY 1 DESC LIMIT most;
    END IF;
END
$$;

-- A bound on the packs that can hold the tenant's events up to this stamp: none of them ends later.
CREATE FUNCTION functions.last_pack_for(of_tenant text, stamp bigint) RETURNS bigint LANGUAGE sql STABLE
RETURN coalesce((SELECT min(last) FROM packs WHERE tenant = of_tenant AND last >= stamp), stamp);

ALTER FUNCTION functions.oldest_events SET enable_sort = off;
ALTER FUNCTION functions.newest_events SET enable_sort = off;
