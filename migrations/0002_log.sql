-- Events, and what became of them.
--
-- `stamp` is an event's time of acceptance in Unix nanoseconds, unique within its tenant. A delivery is the pair
-- (endpoint, stamp). It has a row in `waiting` until it ends, and from then on one in `deliveries`.
-- Payloads and responses are bytea: text cannot hold a NUL, and jsonb would change the bytes.

-- Each period is one partition of `events`, `deliveries` and `attempts`, named like `events_<starts>`.
CREATE TABLE periods (
    starts bigint PRIMARY KEY,
    ends   bigint NOT NULL CHECK (ends > starts)
);

CREATE TABLE events (
    stamp        bigint NOT NULL,
    created_at   timestamptz NOT NULL,
    deliver_at   timestamptz,
    tenant       text COLLATE "C" NOT NULL,
    id           text COLLATE "C" NOT NULL,
    type         text COLLATE "C" NOT NULL,
    ordering_key text COLLATE "C",
    subjects     text[] COLLATE "C",
    traceparent  text,
    context      bytea,
    data         bytea,  -- null once erased
    PRIMARY KEY (tenant, stamp)
) PARTITION BY RANGE (stamp);
-- The condition is always true. It keeps a query that names no type from this index: a plan made while a partition
-- was empty would otherwise find one event by reading all of its tenant's.
CREATE INDEX events_by_type ON events (tenant, type, stamp) WHERE type IS NOT NULL;
CREATE INDEX events_by_subject ON events USING gin (subjects) WHERE subjects IS NOT NULL;

DO $$
BEGIN
    ALTER TABLE events ALTER data SET COMPRESSION lz4, ALTER context SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- A server built without lz4 keeps its slower default.
END
$$;

-- A partitioned table cannot keep ids unique across its partitions. A generated id that holds its event's stamp
-- needs no row here.
CREATE TABLE event_ids (
    stamp  bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    id     text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- Apart from the log, so that the one table whose rows keep changing stays small and is quick to vacuum.
CREATE TABLE waiting (
    endpoint     bigint NOT NULL,
    stamp        bigint NOT NULL,
    -- When the job should reach a worker, when the lease ends, or when a held row may go.
    due_at       timestamptz NOT NULL,
    resend       integer NOT NULL DEFAULT 0,  -- 0 for the delivery itself; a resend is another row beside it
    generation   integer NOT NULL DEFAULT 0,
    failures     integer NOT NULL DEFAULT 0,  -- how far along the retry schedule it is
    -- A resend or a test event: one attempt, past any pause. It is held as due at the epoch, ahead of all else.
    manual       boolean NOT NULL DEFAULT false,
    place        text COLLATE "C" NOT NULL,  -- live, bulk, leased, paced or held
    ordering_key text COLLATE "C",
    position     bigint,  -- within the ordering key
    PRIMARY KEY (endpoint, stamp, resend)
) WITH (vacuum_truncate = false);
CREATE SEQUENCE waiting_positions;
CREATE SEQUENCE waiting_resends AS integer CYCLE;
CREATE INDEX waiting_overdue ON waiting (place, due_at) WHERE place <> 'held';
CREATE INDEX waiting_held ON waiting (endpoint, (ordering_key IS NOT NULL), due_at) WHERE place = 'held';
CREATE INDEX waiting_paced ON waiting (endpoint) WHERE place = 'paced';
CREATE INDEX waiting_in_order ON waiting (endpoint, ordering_key, position) WHERE ordering_key IS NOT NULL;

CREATE TABLE deliveries (
    endpoint bigint NOT NULL,
    stamp    bigint NOT NULL,
    status   text COLLATE "C" NOT NULL,  -- delivered, exhausted or canceled
    PRIMARY KEY (endpoint, stamp)
) PARTITION BY RANGE (stamp);
CREATE INDEX deliveries_failed ON deliveries (endpoint, status, stamp) WHERE status <> 'delivered';

-- The request is not stored: the event, the two revisions, the time and the signature rebuild it.
CREATE TABLE attempts (
    endpoint    bigint NOT NULL,
    stamp       bigint NOT NULL,
    at          timestamptz NOT NULL,
    profile     bigint NOT NULL,   -- in profile_revisions
    revision    integer NOT NULL,  -- in endpoint_revisions
    duration_ms integer NOT NULL,
    status_code smallint,
    truncated   boolean NOT NULL,
    trigger     text NOT NULL,  -- schedule, manual or probe
    signature   text NOT NULL,
    cause       text,  -- null on success
    error       text,
    response    bytea,
    PRIMARY KEY (endpoint, stamp, at)
) PARTITION BY RANGE (stamp);

-- Attempts by the minute, so that a chart does not read the log.
CREATE TABLE endpoint_stats (
    endpoint  bigint NOT NULL,
    minute    timestamptz NOT NULL,
    succeeded bigint NOT NULL,
    failed    bigint NOT NULL,
    total_ms  bigint NOT NULL,
    max_ms    integer NOT NULL,
    PRIMARY KEY (endpoint, minute)
) WITH (fillfactor = 80);
CREATE INDEX endpoint_stats_oldest ON endpoint_stats (minute);

-- An outbox. A notice commits with the change that it reports, and ingest then makes it an event of `_platform`.
CREATE TABLE notices (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id       text NOT NULL DEFAULT 'ntc_' || gen_random_uuid(),
    type     text NOT NULL,
    data     bytea NOT NULL  -- JSON
);
