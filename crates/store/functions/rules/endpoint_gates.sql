-- What `Gate::of` decides in Rust, for queries over many endpoints. The test `gates` holds the two together.
--
-- A gate that is neither closed nor open is paced. A deleted endpoint is never closed, so that workers claim its
-- deliveries and cancel them. `open_since` is when the latest pause ended, from which a delivery's wait counts as lag.
CREATE FUNCTION functions.endpoint_gates() RETURNS TABLE (
    key bigint, tenant text, is_paused boolean, is_closed boolean, is_open boolean, awaits_probe boolean,
    open_since timestamptz, is_pulled boolean
) LANGUAGE sql STABLE AS $$
    SELECT e.key,
           e.tenant,
           is_paused,
           is_closed,
           NOT is_closed AND NOT e.paced AND e.circuit_opened_at IS NULL,
           e.circuit_opened_at IS NOT NULL AND (e.next_probe_at > now()) IS TRUE,
           greatest(e.resumed_at, t.resumed_at, f.resumed_at, e.held_until),
           e.pulled
    FROM endpoints e
    JOIN tenants t ON t.id = e.tenant
    -- The LIMIT tells the planner that `fleet` has one row.
    CROSS JOIN (SELECT * FROM fleet WHERE singleton LIMIT 1) f
    CROSS JOIN LATERAL (SELECT e.paused OR t.paused OR f.paused AS is_paused) pause
    CROSS JOIN LATERAL (
        SELECT e.deleted_at IS NULL
            AND (is_paused OR e.disabled_at IS NOT NULL OR e.unverified OR (e.held_until > now()) IS TRUE)
            AS is_closed) closure
$$;
