## Deliveries

deliveries = Deliveries
deliveries-lead = Each event on its way to each endpoint, with the answer that it got.
delivery = Delivery
no-deliveries = No deliveries yet
no-deliveries-help = They appear here as events happen. A test makes one at once.
no-match = Nothing matches
no-match-help = Try fewer filters, or a longer period.
no-match-yet = Not in the part searched so far. There may be more among the older ones.
live = Live
any-status = Any
any-endpoint = Any
any-type = Any, or order.*
since = Since
until = Until
filter-apply = Filter
filter-clear = Clear
last-answer = Last answer
later-attempt-failed = A later attempt failed:
attempts = Attempts
accepted = Accepted
status-pending = Pending
status-retrying = Retrying
status-held = Held
status-delivered = Delivered
status-exhausted = Exhausted
status-canceled = Canceled
see-delivery = See the delivery
resend = Resend
cancel-delivery = Cancel delivery
next-attempt = Next attempt { $when }
outlook-sending = An attempt is about to start, or is under way.
limits-apply = This endpoint has limits, so it may have to wait its turn.
outlook-exhausted = No attempts are left.
may-resend = You can still resend it.
outlook-canceled = It was canceled, and gets no more attempts.
outlook-delivered = It was delivered. A later attempt failed, which does not undo that.
outlook-resending = A resend is waiting or on its way.
held-paused = Held while deliveries are paused.
held-disabled = Held until the endpoint is enabled again.
held-unverified = Held until the endpoint’s URL has answered its challenge.
held-scheduled = Held until the time that it is scheduled for.
held-unreadable = Held because its event cannot be read from storage just now. It will be tried again.
held-retry-after = Held because the receiver asked us to wait.
held-circuit-open = Held until the receiver answers again.
held-ordered = Waiting for the events before it.
held-limited = Waiting for its turn, within the endpoint’s limits.
held-busy = Waiting for the receiver to answer earlier requests.
attempt-schedule = Attempt { $number }
attempt-manual = Attempt { $number }, by hand
attempt-probe = Attempt { $number }, to check for recovery
request = Request
response = Response
truncated = only the start was kept
no-response-body = The response had no body.
response-erased = The response was erased with the event.
same-body = The same body as in attempt { $number }.
no-request = The request cannot be shown: the template made no body of this event.
delivery-erased = This event’s data has been erased, with its requests and responses. It cannot be sent again.
technical-detail = In detail:
reproduce = Reproduce it
copy-curl = Copy as curl
curl-signed = The request that a resend would make now.
curl-as-sent = The latest request, as it was sent.
curl-hidden = Put your own value wherever it says <code>&lt;hidden&gt;</code>.

## Why an attempt failed, and what to do

cause-status = Error status
cause-redirect = Redirect
cause-timeout = Timed out
cause-dns = Name not found
cause-blocked = Address not allowed
cause-refused = Connection refused
cause-connect = No connection
cause-tls = TLS error
cause-closed = Connection closed
cause-oauth = OAuth2 error
cause-challenge = Challenge not answered
cause-template = Template error
advice-status =
    { $code ->
        [401] The receiver refused our credentials. Check its secret and authentication.
        [403] The receiver denied access. Check its secret, authentication and firewall.
        [404] The receiver has nothing at this URL. Check the path.
        [405] The receiver does not take a POST at this URL.
        [429] The receiver asked for fewer requests. A limit on the endpoint can help.
       *[other] The receiver answered with an error. Only a 2xx status counts as delivered.
    }
advice-redirect = We do not follow redirects. Use the final URL as the endpoint’s.
advice-timeout = No answer came in time. Answer first, and do the work later.
advice-dns = The URL’s host has no address in the DNS. Check its spelling.
advice-blocked = The URL leads to an address that we may not call. Use a public one, with HTTPS.
advice-refused = Nothing is listening on that host and port. Check that the receiver is running.
advice-connect = The receiver could not be reached. Check its network and firewall.
advice-tls = No secure connection could be made. Check the receiver’s certificate.
advice-closed = The connection ended without a valid response. Check the URL’s port, and the receiver’s log.
advice-oauth = We could not get an access token. Check the endpoint’s OAuth2 settings.
advice-template = The template could not make a body of this event. Check the destination format.
advice-challenge = The receiver answered, but not with the value of <code>challenge</code>.
resending = Resending
held-pull = Waiting for your program to pull it and acknowledge it.
held-batch = Waiting for its batch.
no-batch = The request cannot be shown: another event of its batch has been erased or has expired.
cause-service = Not taken
advice-service = The broker, queue or bucket did not take the event. Check its address, its credentials and what they allow.
