-- Which kinds of occasional work are waiting. Each is one look at the end of an index.
CREATE FUNCTION functions.errands() RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN array_remove(ARRAY[
        (SELECT 'erasure' FROM erasures ORDER BY key LIMIT 1),
        (SELECT 'notice' FROM notices ORDER BY position LIMIT 1),
        (SELECT 'parked_message' FROM parked_messages WHERE reason IS NULL ORDER BY tenant LIMIT 1),
        (SELECT 'purge' FROM tenants WHERE purging ORDER BY id LIMIT 1),
        (SELECT 'replay' FROM replay_cursors WHERE due_at IS NOT NULL ORDER BY due_at LIMIT 1),
        (SELECT 'retraction' FROM retractions WHERE next_tenant IS NOT NULL ORDER BY id LIMIT 1)
    ], NULL);
END
$$;
