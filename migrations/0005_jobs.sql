-- Work that outlasts a request. Any worker advances it, one short transaction at a time.

CREATE TABLE replays (
    id          text COLLATE "C" PRIMARY KEY,  -- sorts by time
    tenant      text COLLATE "C",  -- null for the fleet
    endpoint_id text,              -- null for every endpoint
    selection   text NOT NULL CHECK (selection IN ('failed', 'missing', 'all')),
    -- Stamps: the first that it covers, and the first that it does not.
    since       bigint NOT NULL,
    until       bigint NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    canceled_at timestamptz
);
CREATE INDEX replays_of_tenant ON replays (tenant, id);

-- One for each endpoint of a replay, so that an endpoint that is paused or slow holds up no other.
CREATE TABLE replay_cursors (
    replay   text COLLATE "C" NOT NULL REFERENCES replays ON DELETE CASCADE,
    endpoint bigint NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    position bigint NOT NULL,  -- the first stamp that has not been looked at
    reopened bigint NOT NULL DEFAULT 0,
    due_at   timestamptz DEFAULT now(),  -- of its next turn; null once it has finished or was canceled
    PRIMARY KEY (replay, endpoint)
);
CREATE INDEX replay_cursors_due ON replay_cursors (due_at) WHERE due_at IS NOT NULL;

-- The erasures that have not finished. A row is deleted at the end, and its subject with it.
CREATE TABLE erasures (
    key      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant   text COLLATE "C" NOT NULL,
    subject  text COLLATE "C",  -- null for every event of the tenant
    -- The stamps that are left, both ends included.
    first    bigint NOT NULL,
    last     bigint NOT NULL,
    moved_at timestamptz NOT NULL DEFAULT now()
);
