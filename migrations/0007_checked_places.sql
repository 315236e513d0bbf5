-- The places are those of `pombo_core::delivery::Place`, and a resend is always manual. Earlier rows were written by
-- the same rules, so the table is not read to check them.
ALTER TABLE waiting
    ADD CONSTRAINT waiting_place CHECK (place IN ('live', 'bulk', 'leased', 'paced', 'held')) NOT VALID,
    ADD CONSTRAINT waiting_resend_is_manual CHECK (resend = 0 OR manual) NOT VALID;

-- The rule is code, and is installed with each build's other functions.
DROP VIEW endpoint_gates;
