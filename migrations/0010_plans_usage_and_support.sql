-- A tenant's plan, and what else the platform says about it.
ALTER TABLE tenants
    ADD metadata bytea,  -- JSON
    ADD locale text,
    ADD max_endpoints integer,
    ADD event_types text[],
    ADD verify_urls boolean NOT NULL DEFAULT false,
    -- A deleted tenant's row is blank, and is kept for its version. Workers are `purging` what else it had.
    ADD deleted_at timestamptz,
    ADD purging boolean NOT NULL DEFAULT false;
CREATE INDEX tenants_purging ON tenants (id) WHERE purging;

-- Its URL has yet to answer a challenge. A change to this raises the tenant's version.
ALTER TABLE endpoints ADD unverified boolean NOT NULL DEFAULT false;

ALTER TABLE api_keys DROP CONSTRAINT api_keys_role_check,
    ADD CONSTRAINT api_keys_role_check CHECK (role IN ('admin', 'manager', 'publisher', 'viewer'));

-- The name that the actor's key had.
ALTER TABLE audit ADD actor_name text;

-- With the id first, an operator finds one without knowing its tenant.
ALTER TABLE event_ids DROP CONSTRAINT event_ids_pkey, ADD PRIMARY KEY (id, tenant);

-- What each tenant used on each day in UTC. Nothing ever deletes a row.
CREATE TABLE usage (
    day        date NOT NULL,
    tenant     text COLLATE "C" NOT NULL,
    events     bigint NOT NULL,
    deliveries bigint NOT NULL,
    attempts   bigint NOT NULL,
    PRIMARY KEY (day, tenant)
) WITH (fillfactor = 70);

-- What is yet to be added to `usage`. A row commits with the work that it counts, and no two writers share one.
CREATE TABLE usage_increments (LIKE usage) WITH (vacuum_truncate = false);

CREATE TABLE retractions (
    id          text COLLATE "C" PRIMARY KEY,  -- sorts by time
    tenant      text COLLATE "C",  -- null for every customer
    type        text,              -- a name or a pattern; null for every type
    -- Stamps: the first that it covers, and the first that it does not.
    since       bigint NOT NULL,
    until       bigint NOT NULL,
    -- The first event that has not been looked at. The tenant is null once the retraction is done.
    next_tenant text COLLATE "C",
    next_stamp  bigint NOT NULL,
    events      bigint NOT NULL DEFAULT 0,
    deliveries  bigint NOT NULL DEFAULT 0,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX retractions_running ON retractions (id) WHERE next_tenant IS NOT NULL;

CREATE TABLE retracted_events (
    stamp           bigint NOT NULL,
    in_flight_until timestamptz,  -- when any request that was on its way has ended
    tenant          text COLLATE "C" NOT NULL,
    id              text COLLATE "C" NOT NULL,  -- which a corrected event may have taken since
    PRIMARY KEY (tenant, stamp)
);

-- A replay follows each of its deliveries until that has been tried.
ALTER TABLE replay_cursors
    ADD unseen bigint,  -- the events ahead of `position`; null until they are counted
    ADD followed bigint NOT NULL DEFAULT 0,
    ADD delivered bigint NOT NULL DEFAULT 0,
    ADD failed bigint NOT NULL DEFAULT 0;
CREATE TABLE replay_deliveries (
    endpoint   bigint NOT NULL,
    stamp      bigint NOT NULL,
    failures   integer NOT NULL,  -- with more than this, the delivery has failed again
    is_counted boolean NOT NULL DEFAULT false,  -- such a row is kept until its cursor has passed it
    replay     text COLLATE "C" NOT NULL,
    PRIMARY KEY (replay, endpoint, is_counted, stamp)
);
