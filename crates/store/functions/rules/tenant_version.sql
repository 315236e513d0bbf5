-- A tenant's version as caches know it: its own plus the fleet's. A tenant that has no row has the fleet's.
--
-- The function returns a table so that Postgres inlines it into the query that calls it. `fleet` is not joined:
-- its one row is seldom analysed, and a planner that expects hundreds finds the query worth compiling, which is slow.
CREATE FUNCTION functions.tenant_version(tenant text) RETURNS TABLE (version bigint) LANGUAGE sql STABLE AS $$
    SELECT (SELECT f.version FROM fleet f WHERE f.singleton)
           + coalesce((SELECT t.version FROM tenants t WHERE t.id = tenant), 0)
$$;

-- The version of each of these tenants, in their order.
CREATE FUNCTION functions.tenant_versions(tenant_ids text[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(
        SELECT v.version
        FROM unnest(tenant_ids) WITH ORDINALITY t (id, n), functions.tenant_version(tenant => t.id) v
        ORDER BY t.n);
END
$$;
