-- Whether the error of an attempt with this cause quotes the receiver, and so can repeat the event's payload. A
-- redirect's error has its Location. Such an error must not outlive an erasure.
CREATE FUNCTION functions.quotes_receiver(cause text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN cause = 'redirect';
