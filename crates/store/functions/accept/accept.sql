-- Stores a batch of events (`e_`) with their deliveries (`d_`) and their usage (`u_`). If the batch was planned on a
-- wrong assumption, stores nothing and returns the conflicts.
CREATE FUNCTION functions.accept(
    catalogue_version bigint, t_tenant text[], t_version bigint[], api_key_ids text[],
    i_tenant text[], i_id text[], i_stamp_in_id bigint[], replaceable_stamps bigint[],
    e_stamp bigint[], e_created_at timestamptz[], e_deliver_at timestamptz[], e_tenant text[], e_id text[],
    e_id_holds_stamp boolean[], e_type text[], e_subjects text[], e_size integer[], e_data bytea[],
    d_endpoint bigint[], d_stamp bigint[], d_due_at timestamptz[], d_place text[], d_ordering_key text[],
    d_unmatched boolean[],
    u_tenant text[], u_day integer[], u_events bigint[], u_deliveries bigint[]
) RETURNS TABLE (conflict text, name text, number bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT * FROM functions.find_conflicts(
        catalogue_version => catalogue_version, t_tenant => t_tenant, t_version => t_version,
        api_key_ids => api_key_ids, i_tenant => i_tenant, i_id => i_id, i_stamp_in_id => i_stamp_in_id,
        replaceable_stamps => replaceable_stamps);
    IF FOUND THEN
        RETURN;
    END IF;

    IF replaceable_stamps <> '{}' THEN
        DELETE FROM event_ids i USING unnest(e_tenant, e_id) e (tenant, id)
        WHERE i.id = ANY (ARRAY[e.id]) AND i.tenant = e.tenant AND i.stamp = ANY (replaceable_stamps);
    END IF;
    IF false = ANY (e_id_holds_stamp) THEN
        INSERT INTO event_ids (stamp, tenant, id)
        SELECT e.stamp, e.tenant, e.id
        FROM unnest(e_stamp, e_tenant, e_id, e_id_holds_stamp) e (stamp, tenant, id, id_holds_stamp)
        WHERE NOT e.id_holds_stamp;
    END IF;

    -- In the select list `unnest` streams, where in FROM it would first copy every payload.
    INSERT INTO events (stamp, created_at, deliver_at, tenant, id, type, subjects, size, data)
    SELECT unnest(e_stamp), unnest(e_created_at), unnest(e_deliver_at), unnest(e_tenant), unnest(e_id),
           unnest(e_type), string_to_array(unnest(e_subjects), ','), unnest(e_size), unnest(e_data);

    -- Each held row gets a time of its own, so that a claim can start its search after the last row that it got.
    INSERT INTO waiting (endpoint, stamp, due_at, place, ordering_key, position, unmatched)
    SELECT d.endpoint, d.stamp, coalesce(d.due_at, CASE d.place WHEN 'held' THEN clock_timestamp() ELSE now() END),
           d.place, d.ordering_key, CASE WHEN d.ordering_key IS NOT NULL THEN nextval('waiting_positions') END,
           d.unmatched IS TRUE
    FROM (SELECT unnest(d_endpoint), unnest(d_stamp), unnest(d_due_at), unnest(d_place), unnest(d_ordering_key),
                 unnest(d_unmatched))
         d (endpoint, stamp, due_at, place, ordering_key, unmatched);

    INSERT INTO usage_increments (tenant, day, events, deliveries, attempts)
    SELECT unnest(u_tenant), date 'epoch' + unnest(u_day), unnest(u_events), unnest(u_deliveries), 0;
END
$$;
