-- What events and receivers say is sealed, and an old event moves from `events` into a pack.

-- The keys that seal and hash, each sealed under the operator's key. Key 0 is the one that hashes.
CREATE TABLE data_keys (
    id        smallint PRIMARY KEY,
    key       bytea NOT NULL,
    used_from timestamptz NOT NULL  -- late enough for every process to have read the key
);

-- `data` now holds the whole sealed payload, `size` its bytes of data and context, and `subjects` their hashes. Only
-- rows of release 0.1.0 have `context`, `ordering_key` or `traceparent`, and their `data` is text.
ALTER TABLE events ADD size integer, ALTER data SET STORAGE EXTERNAL;

-- A subject is sealed too. One that release 0.1.0 left is text.
ALTER TABLE erasures ALTER subject TYPE bytea USING convert_to(subject, 'UTF8');

-- `reply` is the sealed response, with the error if that quotes the receiver. It is empty for an empty response. Only
-- rows of release 0.1.0 have `response`.
ALTER TABLE attempts ADD reply bytea;

-- Most deliveries have one attempt, which succeeds. A scheduled attempt that ends its delivery in that way is kept in
-- the delivery's row, which spares a row and an index entry. The order of the columns leaves no padding.
ALTER TABLE deliveries
    ADD status_code smallint, ADD revision integer, ADD at timestamptz, ADD profile bigint, ADD duration_ms integer,
    ADD signature text, ADD reply bytea;

CREATE VIEW logged_attempts AS
SELECT endpoint, stamp, at, profile, revision, duration_ms, status_code, truncated, trigger, signature, cause, error,
       response, reply
FROM attempts
UNION ALL
SELECT endpoint, stamp, at, profile, revision, duration_ms, status_code, false, 'schedule', signature, NULL, NULL,
       NULL, reply
FROM deliveries WHERE at IS NOT NULL;

-- Consecutive events of one tenant and one period, with their payloads compressed together. A tenant's packs do not
-- overlap, so an event that is not in `events` can only be in the first pack that ends at its stamp or later.
CREATE TABLE packs (
    first          bigint NOT NULL,
    last           bigint NOT NULL,
    -- Since when the payloads have included one that is erased. Null once they are written again without it.
    stale_since    timestamptz,
    revision       integer NOT NULL,  -- raised by each change
    tenant         text COLLATE "C" NOT NULL,
    -- The sealed payloads are either here, or in the bucket under this name.
    object         text,
    content        bytea,
    -- Where each of an object's chunks but the first begins, so that a large object need not be read whole.
    chunk_stamps   bigint[] NOT NULL DEFAULT '{}',
    chunk_offsets  integer[] NOT NULL DEFAULT '{}',
    -- One element for each event, by stamp.
    stamps         bigint[] NOT NULL,
    ids            text[] COLLATE "C" NOT NULL,
    types          text[] COLLATE "C" NOT NULL,
    created_ats    timestamptz[] NOT NULL,
    deliver_ats    timestamptz[] NOT NULL,
    sizes          integer[] NOT NULL,
    data_hashes    bigint[] NOT NULL,
    -- One element for each subject of each event: the subject's hash, and the event's stamp.
    subjects       bigint[] NOT NULL,
    subject_stamps bigint[] NOT NULL,
    erased         bigint[] NOT NULL,  -- the stamps of the events that are erased
    PRIMARY KEY (tenant, last),
    CONSTRAINT packs_are_in_one_place CHECK (num_nonnulls(object, content) = 1)
) PARTITION BY RANGE (last);
ALTER TABLE packs ALTER content SET STORAGE EXTERNAL;
CREATE INDEX packs_by_subject ON packs USING gin (subjects) WITH (fastupdate = off) WHERE subjects <> '{}';
CREATE INDEX packs_stale ON packs (tenant, last) WHERE stale_since IS NOT NULL;
CREATE INDEX packs_in_bucket ON packs (last) WHERE object IS NOT NULL;

DO $$
BEGIN
    ALTER TABLE packs ALTER stamps SET COMPRESSION lz4, ALTER ids SET COMPRESSION lz4,
        ALTER types SET COMPRESSION lz4, ALTER created_ats SET COMPRESSION lz4, ALTER sizes SET COMPRESSION lz4,
        ALTER data_hashes SET COMPRESSION lz4, ALTER subjects SET COMPRESSION lz4,
        ALTER subject_stamps SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- A server built without lz4 keeps its slower default.
END
$$;

-- The types that each pack has, so that a search for a rare type passes over the other packs.
CREATE TABLE pack_types (
    last   bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    type   text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, type, last)
) PARTITION BY RANGE (last);

DO $$
DECLARE
    part record;
BEGIN
    FOR part IN SELECT * FROM periods, unnest('{packs,pack_types}'::text[]) parent LOOP
        EXECUTE format('CREATE TABLE %1$s_%2$s PARTITION OF %1$s FOR VALUES FROM (%2$s) TO (%3$s)',
                       part.parent, part.starts, part.ends);
    END LOOP;
END
$$;

-- What is to be deleted from the bucket: an object that no pack names, or the folder of a period that was dropped.
-- An object is listed here before it is uploaded, and taken off when its pack commits, so a crash leaves none behind.
CREATE TABLE stray_objects (
    name       text COLLATE "C" PRIMARY KEY,
    tenant     text COLLATE "C",  -- null for a folder
    listed_at  timestamptz NOT NULL DEFAULT now(),
    delete_at  timestamptz NOT NULL DEFAULT now(),
    is_pending boolean NOT NULL DEFAULT false  -- its pack may still commit
);
