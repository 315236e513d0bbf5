-- Events of a deprecated type are still accepted and delivered.
ALTER TABLE event_types ADD deprecated boolean NOT NULL DEFAULT false;
-- A schema that is not enforced only documents its type.
ALTER TABLE event_types ADD enforce_schema boolean NOT NULL DEFAULT true;

-- What imports have dealt with. It outlasts a deleted endpoint's row, so that a repeat does not bring the endpoint back.
CREATE TABLE imported (
    tenant   text COLLATE "C" NOT NULL,
    endpoint text COLLATE "C" NOT NULL,  -- its id; empty for the tenant's own settings
    PRIMARY KEY (tenant, endpoint)
);
