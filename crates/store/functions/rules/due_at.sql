-- When a manual row is due while it is held. No other row is ever due this early, so the index of held rows has the
-- manual ones first, and a closed gate can let through just those.
CREATE FUNCTION functions.manual_due_at() RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN timestamptz 'epoch';

-- When a row that joins the held ones is due. A queued row keeps its time, and a leased one goes to the back.
CREATE FUNCTION functions.held_due_at(manual boolean, due_at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN CASE WHEN manual THEN functions.manual_due_at() ELSE least(due_at, now()) END;
