-- Release 0.1.0 does not look for a newer schema. It does write this row at each start, with no checksum, and so
-- stops with this constraint's name. Without its functions, one that is still running can store and take nothing.
ALTER TABLE migrations ADD CONSTRAINT this_database_needs_a_newer_pombo
    CHECK (checksum IS NOT NULL OR name <> '0001_endpoints');
DROP FUNCTION accept, vouch, claim, settle, load_events, held_endpoints, take, due_rows, due_heads, recover,
    held_due_at;

-- The retention is the fleet's, and null until the first process starts. Release 0.1.0 kept it only in its settings,
-- and made each period a thirtieth of it, or five seconds if that was less.
ALTER TABLE fleet ADD retention_seconds bigint CHECK (retention_seconds > 0);
UPDATE fleet SET retention_seconds = (
    SELECT ceil(max(ends - starts)::numeric * 30 / 1e9) FROM periods WHERE ends - starts > 5e9);

-- How far the ids of an expired period's events have been freed, in the order of `events`' primary key.
ALTER TABLE periods ADD freed_tenant text COLLATE "C" NOT NULL DEFAULT '', ADD freed_stamp bigint NOT NULL DEFAULT 0;

-- What one claim of an endpoint's held rows leaves for the next. Each endpoint has at most one row.
--
-- The turn is in the key so that the current row is the first that a backward scan meets. Under one key, every read
-- would pass all the earlier versions that an open snapshot keeps.
CREATE TABLE paces (
    endpoint         bigint NOT NULL,
    turn             bigint NOT NULL,
    next_start       timestamptz,  -- when the rate limit lets the next request start
    key_cursor       text COLLATE "C" NOT NULL,  -- the ordering key that was looked at last
    first_turn       bigint NOT NULL,  -- no `paced` row is from an earlier turn
    first_position   bigint NOT NULL,  -- no ordered row has a lower position
    round_position   bigint NOT NULL,  -- the same, among the keys that this round has looked at
    settled_position bigint NOT NULL,  -- every row with a lower position has committed
    marked_position  bigint,  -- the next candidate for that
    marked_at        timestamptz,
    due_after        timestamptz,  -- where the search for held rows starts
    full_search_at   timestamptz,  -- when it next starts from the beginning
    PRIMARY KEY (endpoint, turn)
) WITH (vacuum_truncate = false);
INSERT INTO paces (endpoint, turn, next_start, key_cursor, first_turn, first_position, round_position, settled_position)
SELECT key, 0, next_slot, key_cursor, 0, 0, 0, 0 FROM endpoints WHERE paced AND deleted_at IS NULL;
ALTER TABLE endpoints DROP next_slot, DROP key_cursor;

ALTER TABLE waiting
    -- The turn of its endpoint's pace at which it was last claimed.
    ADD turn bigint NOT NULL DEFAULT 0,
    -- Ingest could not use the endpoint's settings, so the worker decides whether the endpoint wants the event.
    ADD unmatched boolean NOT NULL DEFAULT false;
DROP INDEX waiting_paced, waiting_in_order;
CREATE INDEX waiting_paced ON waiting (endpoint, turn) WHERE place = 'paced';
CREATE INDEX waiting_in_order ON waiting (endpoint, ordering_key, position DESC) WHERE ordering_key IS NOT NULL;

-- Broker messages that have been acked, and are not events. One with a reason is rejected. One without waits for
-- ingest: it was requeued, or its tenant was over its budget of work.
CREATE TABLE parked_messages (
    id          text COLLATE "C" PRIMARY KEY,  -- sorts by time
    position    bigint GENERATED ALWAYS AS IDENTITY,
    parked_at   timestamptz NOT NULL,
    reason      bytea,  -- sealed
    source      text,  -- null for Pombo's own exchange
    -- As much as could be told of whom the message is about, for erasure. An unknown tenant is ''.
    tenant      text COLLATE "C" NOT NULL,
    event_id    text COLLATE "C",
    subjects    text[] COLLATE "C" NOT NULL,  -- hashed
    size        bigint NOT NULL,  -- of the body as it was published
    head        bytea NOT NULL,  -- sealed: the routing key, the properties and the start of the body
    rest        bytea NOT NULL   -- sealed: the rest of the body
);
CREATE INDEX parked_messages_of_tenant ON parked_messages (tenant);
CREATE INDEX parked_messages_waiting ON parked_messages (tenant, position) WHERE reason IS NULL;
CREATE INDEX parked_messages_oldest ON parked_messages (parked_at) WHERE reason IS NOT NULL;

-- Every binding that a source has had. AMQP cannot list a queue's bindings, and so could not remove an old one.
CREATE TABLE source_bindings (
    source      text COLLATE "C" NOT NULL,
    exchange    text COLLATE "C" NOT NULL,
    routing_key text COLLATE "C" NOT NULL,
    is_retired  boolean NOT NULL,
    PRIMARY KEY (source, exchange, routing_key)
);
