-- Who receives events. Names are compared as bytes, which is both exact and the fastest.

-- One row. A tenant's version, as caches know it, is its own plus this one.
CREATE TABLE fleet (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    version    bigint NOT NULL DEFAULT 0,
    paused     boolean NOT NULL DEFAULT false,
    resumed_at timestamptz
);
INSERT INTO fleet DEFAULT VALUES;

-- A row is never deleted, because its version may never go back.
CREATE TABLE tenants (
    id         text COLLATE "C" PRIMARY KEY,
    name       text,
    profile    text,
    version    bigint NOT NULL DEFAULT 1,
    paused     boolean NOT NULL DEFAULT false,
    resumed_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX tenants_newest ON tenants (created_at, id);

CREATE TABLE endpoints (
    key         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants,
    id          text COLLATE "C" NOT NULL,
    revision    integer NOT NULL,
    profile     text NOT NULL,
    paced       boolean NOT NULL,  -- ordered or limited, by the current revision
    credentials bytea,             -- sealed; wiped on deletion
    created_at  timestamptz NOT NULL DEFAULT now(),
    deleted_at  timestamptz,

    -- A change to any of these, as to those above, raises the tenant's version.
    paused            boolean NOT NULL DEFAULT false,
    resumed_at        timestamptz,
    disabled_at       timestamptz,
    disabled_reason   text CHECK (disabled_reason IN ('gone', 'failing')),
    circuit_opened_at timestamptz,
    held_until        timestamptz,
    new_secret_last   boolean NOT NULL DEFAULT false,

    -- Workers keep these, and nothing caches them.
    failure_streak bigint NOT NULL DEFAULT 0,
    failing_since  timestamptz,  -- the streak's first failure
    failing        boolean NOT NULL DEFAULT false,
    next_slot      timestamptz,  -- when the rate limit lets the next request start
    next_probe_at  timestamptz,
    key_cursor     text COLLATE "C" NOT NULL DEFAULT ''  -- the ordering key that was looked at last
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX endpoints_by_id ON endpoints (tenant, id) WHERE deleted_at IS NULL;
CREATE INDEX endpoints_of_tenant ON endpoints (tenant, key);

-- Every form that an endpoint has had, so that the log can show a request as it was sent.
CREATE TABLE endpoint_revisions (
    endpoint   bigint NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    revision   integer NOT NULL,
    url        bytea NOT NULL,  -- sealed, since a path or a query often holds a token
    settings   bytea NOT NULL,  -- JSON
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (endpoint, revision)
);

-- The same for profiles, which an operator may edit.
CREATE TABLE profile_revisions (
    fingerprint bigint PRIMARY KEY,
    definition  bytea NOT NULL  -- JSON
);

CREATE TABLE event_types (
    name        text COLLATE "C" PRIMARY KEY,
    description text NOT NULL DEFAULT '',
    example     bytea,  -- JSON
    schema      bytea,  -- JSON
    created_at  timestamptz NOT NULL DEFAULT now()
);

-- What `Tenant::gate` decides, for queries over every endpoint at once.
CREATE VIEW endpoint_gates AS
SELECT e.key,
       e.tenant,
       t.version + f.version AS version,
       e.deleted_at IS NULL
           AND (e.paused OR t.paused OR f.paused OR e.disabled_at IS NOT NULL OR (e.held_until > now()) IS TRUE)
           AS closed,
       e.paced OR e.circuit_opened_at IS NOT NULL AS paced,
       greatest(e.resumed_at, t.resumed_at, f.resumed_at, e.held_until) AS open_since
FROM endpoints e
JOIN tenants t ON t.id = e.tenant
JOIN fleet f ON f.singleton;
