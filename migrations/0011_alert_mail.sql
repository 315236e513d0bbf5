-- Mail about endpoints that are failing, have recovered or are disabled.

-- Null while the API has a mail server. No alert is raised otherwise, so none is stale when it gets one.
ALTER TABLE fleet ADD mail_off_since timestamptz DEFAULT now();

-- An address that one of a tenant's endpoints has named. The row outlasts that, since it is the memory of having asked
-- once, and of the answer.
CREATE TABLE recipients (
    key          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant       text COLLATE "C" NOT NULL REFERENCES tenants,
    id           text COLLATE "C" NOT NULL,
    address_hash bigint NOT NULL,        -- keyed
    token_hash   bytea NOT NULL UNIQUE,  -- of the token in its links
    contact      bytea NOT NULL,         -- sealed: the address and the token
    status       text NOT NULL CHECK (status IN ('pending', 'confirmed', 'unsubscribed')),
    locale       text,                   -- null for the tenant's
    typed_at     timestamptz,            -- when it counted against what the tenant's customers may add in a day

    confirmation_due     boolean NOT NULL DEFAULT false,
    confirmation_sent_at timestamptz,
    alerted_at           timestamptz,
    -- Each mail of alerts moves this on, and none goes out while it is too far ahead.
    spent_until          timestamptz NOT NULL DEFAULT now(),
    -- The end of a sender's lease, or of the wait after a failure.
    not_before           timestamptz NOT NULL DEFAULT now(),
    generation           bigint NOT NULL DEFAULT 0,  -- rises as a lease begins and as it ends
    failures             integer NOT NULL DEFAULT 0,
    refused_since        timestamptz,  -- while the mail server refuses this address
    UNIQUE (tenant, address_hash)
);
CREATE INDEX recipients_to_ask ON recipients (key) WHERE confirmation_due;

-- Who hears of which endpoint. The row is also the outbox: an alert commits with the change that it reports, and takes
-- the place of one that still waits, so a flapping endpoint adds nothing.
CREATE TABLE alert_subscriptions (
    endpoint      bigint NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    recipient     bigint NOT NULL REFERENCES recipients ON DELETE CASCADE,
    tenant        text COLLATE "C" NOT NULL,
    alert         text CHECK (alert IN ('failing', 'recovered', 'disabled')),  -- null while none waits
    raised_at     timestamptz,
    waiting_since timestamptz,                 -- when the first of those that it replaced was raised
    changes       integer NOT NULL DEFAULT 0,  -- how many it stands for
    PRIMARY KEY (endpoint, recipient)
);
CREATE INDEX alert_subscriptions_of_recipient ON alert_subscriptions (recipient);
CREATE INDEX alert_subscriptions_waiting ON alert_subscriptions (recipient) WHERE alert IS NOT NULL;
