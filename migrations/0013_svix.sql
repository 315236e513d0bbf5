-- The names by which Svix's API finds a tenant, which it calls an application. They go when it is deleted.
ALTER TABLE tenants
    ADD svix_id text COLLATE "C",
    ADD svix_uid text COLLATE "C",
    ADD svix_throttle_rate integer,
    ADD updated_at timestamptz;
CREATE UNIQUE INDEX tenants_by_svix_id ON tenants (svix_id) WHERE svix_id IS NOT NULL;
CREATE UNIQUE INDEX tenants_by_svix_uid ON tenants (svix_uid) WHERE svix_uid IS NOT NULL;

-- Rises after each change to a tenant and each revoked key, for processes that remember those. A sequence takes no lock.
CREATE SEQUENCE directory_version;
SELECT nextval('directory_version');

ALTER TABLE endpoints
    ADD uid text COLLATE "C",  -- as in its settings, and null once it is deleted
    ADD updated_at timestamptz;
CREATE UNIQUE INDEX endpoints_by_uid ON endpoints (tenant, uid) WHERE uid IS NOT NULL;

ALTER TABLE event_types
    ADD archived boolean NOT NULL DEFAULT false,
    ADD feature_flag text,
    ADD svix_schemas bytea,  -- JSON: the numbered schemas that `schema` and `example` were taken from
    ADD updated_at timestamptz;

ALTER TABLE portal_sessions ADD feature_flags text[] NOT NULL DEFAULT '{}';

-- Calls that came with an `Idempotency-Key`. One that has no status yet is under way.
CREATE TABLE idempotent_calls (
    key        bytea PRIMARY KEY,  -- a hash of the credential, the path and the key
    tenant     text COLLATE "C",
    body_hash  bigint NOT NULL,
    started_at timestamptz NOT NULL,
    status     smallint,
    reply      bytea  -- sealed
);
CREATE INDEX idempotent_calls_oldest ON idempotent_calls (started_at);
