-- Checks what ingest assumed when it planned a batch, and returns each assumption that is wrong.
--
-- The rarer checks are separate statements behind an IF, so that most batches do not pay to start their plans.
CREATE FUNCTION functions.find_conflicts(
    catalogue_version bigint,
    t_tenant text[], t_version bigint[],
    api_key_ids text[],
    -- Ids that must be new. A generated id holds its event's stamp, and has no row in `event_ids`.
    i_tenant text[], i_id text[], i_stamp_in_id bigint[],
    -- Retracted events, whose ids corrected ones may take.
    replaceable_stamps bigint[]
) RETURNS TABLE (conflict text, name text, number bigint) LANGUAGE plpgsql AS $$
DECLARE
    fleet_version CONSTANT bigint := (SELECT f.version FROM fleet f WHERE f.singleton);
BEGIN
    IF fleet_version <> catalogue_version THEN
        RETURN QUERY SELECT 'catalogue', '', fleet_version;
    END IF;
    RETURN QUERY
        SELECT 'tenant', assumed.tenant, actual.version
        FROM unnest(t_tenant, t_version) assumed (tenant, version),
        LATERAL (SELECT * FROM functions.tenant_version(tenant => assumed.tenant) LIMIT 1) actual
        WHERE actual.version <> assumed.version;
    IF api_key_ids <> '{}' THEN
        RETURN QUERY
            SELECT 'key', k.id, 0::bigint FROM unnest(api_key_ids) k (id)
            WHERE NOT EXISTS (SELECT FROM api_keys a WHERE a.id = k.id);
    END IF;
    IF 0 < ANY (i_stamp_in_id) THEN
        RETURN QUERY
            SELECT 'id', e.tenant, e.stamp
            FROM functions.load_events(e_tenant => i_tenant, e_stamp => i_stamp_in_id, most_bytes => -1) e
            WHERE (e.tenant, e.id) IN (SELECT * FROM unnest(i_tenant, i_id)) AND e.stamp <> ALL (replaceable_stamps)
              AND NOT EXISTS (SELECT FROM event_ids taken WHERE (taken.tenant, taken.id) = (e.tenant, e.id) OFFSET 0);
    END IF;
    IF i_id <> '{}' THEN
        RETURN QUERY
            SELECT 'id', i.tenant, e.stamp FROM unnest(i_tenant, i_id) i (tenant, id),
            LATERAL (SELECT stamp FROM event_ids WHERE (tenant, id) = (i.tenant, i.id) LIMIT 1) e
            WHERE e.stamp <> ALL (replaceable_stamps);
    END IF;
END
$$;
