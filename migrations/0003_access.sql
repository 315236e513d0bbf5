-- Who may do what, and who did. Keys and tokens are random, and stored only as their SHA-256.

CREATE TABLE api_keys (
    id         text COLLATE "C" PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    role       text NOT NULL CHECK (role IN ('admin', 'publisher', 'viewer')),
    tenant     text COLLATE "C",
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE portal_sessions (
    hash       bytea PRIMARY KEY,
    link_hash  bytea UNIQUE,  -- of the single-use link; cleared when it is used
    tenant     text COLLATE "C" NOT NULL,
    user_name  text NOT NULL,
    role       text NOT NULL CHECK (role IN ('owner', 'admin', 'viewer')),
    locale     text,
    key_id     text COLLATE "C" REFERENCES api_keys ON DELETE CASCADE,  -- what made it; null for POMBO_ADMIN_KEY
    expires_at timestamptz NOT NULL
);
CREATE INDEX portal_sessions_oldest ON portal_sessions (expires_at);
CREATE INDEX portal_sessions_of_key ON portal_sessions (key_id);

-- Browsers that were signed in to the portal with an API key. Each can do what that key can do now.
CREATE TABLE sign_ins (
    hash       bytea PRIMARY KEY,
    key_hash   bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE connections (
    id         text COLLATE "C" PRIMARY KEY,
    tenant     text COLLATE "C" NOT NULL REFERENCES tenants,
    name       text NOT NULL,
    secret     bytea NOT NULL,  -- sealed
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX connections_of_tenant ON connections (tenant, id);

CREATE TABLE audit (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at       timestamptz NOT NULL DEFAULT now(),
    tenant   text COLLATE "C",  -- null for the fleet
    actor    text NOT NULL,
    action   text NOT NULL,
    target   text,
    detail   bytea  -- JSON, with no payload, subject or secret
);
CREATE INDEX audit_of_tenant ON audit (tenant, position);
