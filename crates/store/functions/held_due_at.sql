-- When a row that joins the held ones is due. A queued row keeps its turn, and a leased one goes to the back.
CREATE FUNCTION functions.held_due_at(manual boolean, due_at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN CASE WHEN manual THEN timestamptz 'epoch' ELSE least(due_at, now()) END;
