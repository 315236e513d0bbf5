ALTER TABLE endpoints
    -- Its receiver claims its deliveries, and no worker does. False again once it is deleted.
    ADD pulled boolean NOT NULL DEFAULT false,
    ADD pull_token_hash bytea;
CREATE UNIQUE INDEX endpoints_by_pull_token ON endpoints (pull_token_hash) WHERE pull_token_hash IS NOT NULL;

-- A request that carried many events. Each has an attempt at the same time, and what they share is kept here, once.
CREATE TABLE batches (
    endpoint  bigint NOT NULL,
    at        timestamptz NOT NULL,
    stamps    bigint[] NOT NULL,  -- in the order of the body
    signature text NOT NULL,
    reply     bytea  -- sealed; removed with the signature when any of the events is erased
);
CREATE INDEX batches_of_endpoint ON batches (endpoint, at);
CREATE INDEX batches_oldest ON batches (at);

-- Every set of versions that an event type has had. A set applies to the events from its stamp until the next set's.
CREATE TABLE event_type_versions (
    since    bigint PRIMARY KEY,
    type     text COLLATE "C" NOT NULL,
    versions bytea NOT NULL  -- JSON, from each name to its template
);
CREATE INDEX event_type_versions_of_type ON event_type_versions (type, since);
