## Every page

skip = Skip to the content
sections = Sections
operator = Operator
all-tenants = All tenants
read-only = Read only
sign-out = Sign out
time-zone = Time zone:
copy = Copy
copied = Copied
selected = Selected. Copy it with your keyboard.
offline = The server cannot be reached. Try again.
save = Save changes
cancel = Cancel
delete = Delete
keep = Keep it
confirm-delete = Yes, delete
delete-question = Delete <bdi><strong>{ $name }</strong></bdi>? This cannot be undone.
pages = Pages
newest = Back to the newest
older = Older
days = { $count } days
name = Name
description = Description
status = Status
created = Created
when = When
admins-only = Only owners and admins can do this.

## Getting in

opening = Opening the portal…
continue = Continue
link-refused = This link no longer works
link-refused-help = A link opens the portal once, within an hour. Open the portal again from { $brand }.
continue-session = Go on with the open session
sign-in = Sign in
sign-in-lead = Operators sign in with an API key. Customers open this portal from { $brand }.
api-key = API key
key-refused = This key is wrong, revoked, or not allowed to read.
operator-sign-in = Sign in as an operator

## Problems

go-home = Go to the start
problem-401 = Your session has ended
problem-401-help = Open the portal again from { $brand }.
problem-403 = You are not allowed to do that
problem-403-help = Your role does not allow it, or the page is from another session. Nothing was changed.
problem-404 = Nothing here
problem-404-help = It may have been deleted, or be older than the log is kept.
problem-429 = Too many requests
problem-429-help = Wait a moment, and try again.
problem-500 = Something went wrong on our side
problem-500-help = Try again in a moment.
problem-refused = That could not be done
problem-refused-help = Go back, reload the page and try again.

## What a form did

done-created = The endpoint is ready. Keep its secret, add the check to your receiver, and send a test.
done-saved = Saved. The change applies from the next attempt.
done-resumed = Resumed. The deliveries that were held are going out.
done-endpoint-deleted = The endpoint was deleted.
done-rotated = The secret was replaced. Install the new one in your receiver.
done-overlap-ended = The old secret no longer signs.
done-resent = Resend requested. The attempt appears below.
done-canceled = The delivery was canceled.
done-connection-deleted = The connection was deleted.
done-requeued = Sent back to intake. A message that is still at fault returns here.
done-not-requeued = Nothing was requeued: the message is gone, or its source is no longer in the settings.
done-discarded = Discarded.
done-not-discarded = Nothing was discarded: the message was gone already.
done-signed-out = You have signed out

## Mistakes in a form

not-saved = Nothing was saved.
mistake-other = This was refused:
mistake-required = Fill this in.
mistake-json = This is not valid JSON. Look at line { $first }, column { $last }.
mistake-unclosed = A path is opened with <code>{"{{"}</code> but not closed with <code>{"}}"}</code>.
mistake-path = This is not a path. Join names and indexes with dots, as in <code>a.b.0</code>.
mistake-not-in-body = No event has <code>{ $quoted }</code>. A path starts with one of: { $choices }.
mistake-url-password = There is an <code>@</code> after the host. In a user or a password, percent-encode <code>#</code> as %23, <code>/</code> as %2F, <code>?</code> as %3F and <code>\</code> as %5C. Anywhere else, write <code>@</code> as %40.
mistake-padded = Remove the space or invisible character from the start or the end.
mistake-budget = The settings of all your endpoints may take { $first } MiB together. Shorten a template or a filter, or delete an endpoint.
mistake-url = Enter a full URL, such as https://example.com/webhooks.
mistake-https = The URL must start with https://.
mistake-private = This address is private or local. Use one that the internet can reach.
mistake-url-user = This URL may not hold a user and password.
mistake-label = Use { $last } characters at most, on one line.
mistake-control = Remove the line break or other control character.
mistake-accent = Use no accents or special symbols.
mistake-number = Enter a number.
mistake-separator = The separator could mean thousands or decimals. Leave it out for thousands (1500), or add a zero for decimals (1.5000).
mistake-choice = Pick one of the choices.
mistake-too-long = Use { $last } characters at most.
mistake-too-large = This may be { $last } KiB at most.
mistake-too-many = There may be { $last } items at most.
mistake-too-deep = This may be nested { $last } levels deep at most.
mistake-no-events = Choose at least one event, or all events.
mistake-pattern = A <code>*</code> must be a whole segment, as in <code>order.*</code>.
mistake-name = Use no spaces or accents.
mistake-filter = A filter is a JSON object that maps paths to values or operators.
mistake-operator = This operator does not exist, or may not stand here.
mistake-operand = This operator takes another kind of value.
mistake-header-line = Write each header as <code>Name: value</code>.
mistake-header-name = This is not a valid name for a header.
mistake-header-reserved = We set this header ourselves.
mistake-header-twice = This header is given twice.
mistake-headers-too-many = There may be { $first } headers at most, and { $last } KiB of them.
mistake-two-authorizations = Use either this header or an authentication method, not both.
mistake-moved = The stored credentials may not follow the URL to another server. Remove them, or enter them again.
mistake-nothing-stored = <code>***</code> keeps a stored value, but there is none.
mistake-half-stored = To change the user or the password, enter both again.
mistake-overlap = The last rotation is not over. Install the current secret and stop using the old one, then rotate again.
mistake-rate = Enter a number from 0.001 to 100000.
mistake-in-flight = Enter a whole number from 1 to 100000.
mistake-private-key = Enter the certificate’s private key, unencrypted and in PEM.
mistake-certificate = Enter one or more certificates in PEM, and no private key.
mistake-time = Enter a date and a time.
mistake-limit = You have reached the limit of { $last }. Delete one first.
mistake-replays = { $last } replays are running already. Cancel one, or wait.
mistake-ended = This delivery has already ended.
mistake-deleted = The endpoint has been deleted.
mistake-erased = The event’s data has been erased.

## Endpoints

endpoints = Endpoints
endpoints-lead = The addresses that receive your events, and how each is doing.
endpoint = Endpoint
deleted-endpoint = Deleted endpoint
new-endpoint = New endpoint
no-endpoints = No endpoints yet
no-endpoints-help = Add the URL of your system, and it gets a signed request whenever something happens.
health = Health
success-day = Success, 24 h
pause = Pause
resume = Resume
enable = Enable again
tab-overview = Overview
tab-secret = Signature
tab-test = Test
tab-format = Destination format
tab-replay = Replay
tab-settings = Settings

## An endpoint's health: its name, why, and what to do

standing-healthy = Healthy
standing-erring = Recent failures
standing-failing = Failing
standing-circuit-open = Failing
standing-retry-after = Held
standing-paused = Paused
standing-paused-by-platform = Paused
standing-disabled = Disabled
standing-gone = Disabled
why-erring =
    { $count ->
        [one] The latest attempt failed, { $when }.
       *[other] The latest { $count } attempts failed, starting { $when }.
    }
why-failing = Every attempt has failed ({ $count } in a row) since { $when }.
why-circuit-open = Your receiver seems to be down, so deliveries have been held since { $when }.
why-retry-after = Your receiver asked us, with Retry-After, to wait until { $when }.
why-paused = This endpoint is paused.
why-paused-by-platform = { $brand } has paused deliveries.
why-disabled = This endpoint was disabled on { $when }, after failing for too long.
why-gone = This endpoint was disabled on { $when }, because it answered 410 Gone.
do-erring = Failed deliveries are retried on schedule. If this goes on, check your receiver.
do-failing = Fix the receiver or its URL, and send a test. Then replay the deliveries that ran out of attempts.
do-circuit-open = Bring it back up. We keep checking, and send what was held as soon as it answers.
do-retry-after = You need do nothing: deliveries are held until then, and then go out.
do-paused = Its deliveries are held, and go out when you resume it.
do-paused-by-platform = You need do nothing: your events are kept, and go out when the pause ends.
do-disabled = Fix the receiver and send a test. Then enable it again, and what was held goes out.
do-gone = If it has moved, change its URL in the settings. Then enable it again, and what was held goes out.
latest-failure = Latest failure:
see-failure = Read the response
replay-failed = Replay failed deliveries

## The chart

period = Period
span-hour = 1 hour
span-day = 24 hours
span-week = 7 days
success-rate = Success rate
succeeded = Succeeded
failed = Failed
mean-latency = Mean latency
max-latency = Slowest
chart-counts = Succeeded: { $succeeded } · Failed: { $failed }
no-attempts-in-span = No attempts in this period.

## An endpoint's settings

url = URL
url-hint = We send each event here, in a POST with a JSON body.
description-hint = Optional. It names the endpoint in these pages.
forget-credentials = Remove the stored credentials
forget-credentials-hint = Extra headers, authentication and client certificate. Needed to move to another server.
events-to-receive = Events to receive
all-events = All events
all-events-hint = Also the types that are added later.
chosen-events = Only the ones I choose
event-types = Event types
other-types = Other types
other-types-hint = Separate them with commas. <code>order.*</code> stands for every type under <code>order</code>.
create-endpoint = Create endpoint
step-choose = Say where, and which events
step-choose-help = You can change both later.
step-verify = Keep the secret
step-verify-help = It comes with code that checks our signature.
step-test = Send a test
step-test-help = See at once what your system answers.
endpoint-id = Endpoint id
profile = Profile
delete-endpoint = Delete endpoint
delete-endpoint-lead = Its waiting deliveries are canceled, and its secret is wiped. To stop it for a while, pause it.

## The secret

signing-secret = Signing secret
signing-secret-lead = It signs every request, in the header <code>{ $header }</code>. Keep it as you would a password.
reveal = Show the secret
secret-hidden = Only for owners and admins
public-key-lead = Your receiver needs only this public key:
rotate = Rotate the secret
rotate-lead = Both secrets sign for a while, so that nothing is refused during the change.
overlap-label = Keep signing with the old one for
overlap-none = No time: it has leaked
rotate-now = Rotate now
overlap = The old secret also signs until { $when }.
end-overlap = Stop using it now
verify = Verify the signature
verify-lead = Pass the body exactly as it arrived, before you parse it.
code-language = Programming language
answer-within = Answer with a 2xx status within { $timeout }.
retried-after = Otherwise we try again after

## A test event

test-title = Send a test
test-lead = One signed example event. It is not retried, and goes out also while the endpoint is paused.
send-test = Send test
test-waiting = Sent. Waiting for the answer…
test-passed = It works.
test-failed = The test failed.

## The destination format

format-lead = Reshape the body into the JSON that your system expects. The signature covers what goes out.
template = Template
template-placeholder = Empty: the standard body goes out.
template-hint = Alone in a string, a <code>{"{{path}}"}</code> keeps its type. Among other text, it becomes text.
paths = Paths on offer. Pick one to insert it.
sample = Try it on
sample-examples = Examples
sample-events = Recent events
sample-empty = An empty event
preview = What would be sent
missing-paths = This event has nothing at:
would-be-filtered = The filter would leave this event out.
advanced = Advanced
advanced-lead = Most endpoints need none of these.
headers = Extra headers
headers-lead = Sent with every request
headers-label = One on each line
headers-hint = A saved value is never shown again. Leave <code>***</code> to keep it.
filter = Filter
filter-lead = Receive only the events whose content matches
filter-label = Conditions, all of which must hold
filter-example = {"{"}&quot;some.path&quot;: {"{"}&quot;$gte&quot;: 100{"}}"}
filter-hint = Map each path to a value, or to operators: <code>$eq $ne $gt $gte $lt $lte $in $contains $exists $or</code>
limits = Limits
limits-lead = Pace and order of the requests
rate-limit = Requests a second
max-in-flight = Requests at a time
no-limit = No limit
ordered = Keep the order
ordered-hint = Events about the same thing go one at a time. One that fails holds up those after it.
authentication = Authentication
authentication-lead = If your receiver asks us to sign in
authentication-method = Method
authentication-none = None
authentication-basic = User and password
authentication-oauth2 = OAuth2 client credentials
user = User
password = Password
kept-hint = <code>***</code> keeps the saved value.
token-url = Token URL
client-id = Client id
client-secret = Client secret
scope = Scope (optional)
audience = Audience (optional)
certificates = Certificates
certificates-lead = Mutual TLS, or a private authority
client-certificate = Client certificate
private-key = Its private key
pem-hint = In PEM.
ca-certificate = Authority to trust
ca-certificate-hint = In PEM, if your receiver’s certificate is not from a public authority.

## Replays

replay-title = Send events again
replay-lead = For after an outage. They go out with today’s settings, at your receiver’s pace.
replay-which = Which events
only-failed = Failed events
only-failed-hint = Those that ran out of attempts.
only-missing = Events never sent here
only-missing-hint = Those that match this endpoint now, but did not at the time.
only-all = Every event
only-all-hint = Also the delivered ones, so your receiver will see repeats.
replay-start = Start the replay
replays = Recent replays
replay-running = Running
replay-done = Done
replay-canceled = Canceled
replay-cancel = Cancel the replay
replay-waits = It advances only while the endpoint takes deliveries.
progress = Progress
replayed =
    { $count ->
        [one] { $count } delivery queued
       *[other] { $count } deliveries queued
    }
no-replays = No replays yet
no-replays-help = One that you start shows its progress here.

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
any-type = Any
since = Since
until = Until
filter-apply = Filter
filter-clear = Clear
last-answer = Last answer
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
outlook-sending = An attempt is under way.
outlook-exhausted = No attempts are left. You can still resend it.
outlook-canceled = It was canceled, and gets no more attempts.
held-paused = Held while deliveries are paused.
held-disabled = Held until the endpoint is enabled again.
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
same-body = The same body as in attempt { $number }.
no-request = The request cannot be shown: the event was erased, or the template made no body of it.
technical-detail = In detail:
reproduce = Reproduce it
copy-curl = Copy as curl
curl-signed = The request that a resend would make, freshly signed.
curl-as-sent = The latest request, with the signature that it had then.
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

## Events

events = Events
events-lead = What happened. Open one to see which endpoints got it, and why the others did not.
event = Event
event-id = Event id
event-type = Event type
find-event = Find an event by its id
find = Find
event-not-found = No event has the id <code>{ $id }</code>. It was never published, or is older than the log is kept.
no-events = No events yet
no-events-help = They appear here as they happen, whether or not an endpoint wants them.
erased = Erased
outcomes = Where it went
outcome = What happened
nowhere-to-go = So this event had nowhere to go.
not-sent = Not sent
missed-not-subscribed = The endpoint was not subscribed to this type.
missed-filtered-out = The endpoint’s filter left it out.
missed-created-later = The endpoint did not exist yet.
missed-deleted = The endpoint had been deleted.
missed-test-event = It was a test for another endpoint.
event-data = Data
event-context = Context
event-erased = This event’s data has been erased.
happened = Happened
scheduled-for = Scheduled for
ordering-key = Ordering key

## The catalogue

catalogue = Catalogue
catalogue-lead = The events that you can receive, and what each holds.
field = Field of the data
field-type = Type
required = required
example-body = An example, as your endpoint receives it
no-example = There is no example of this type.
schema = JSON Schema
no-types = The catalogue is empty
no-types-help = { $brand } has not described its events yet. An endpoint can still receive them all.

## Inbound connections

connections = Connections
connections-lead = The other direction: addresses where your systems send us signed notices.
no-connections = No inbound connections yet
no-connections-help = Each gives one of your systems a URL and a secret for sending JSON to { $brand }.
new-connection = New connection
create-connection = Create connection
how-to-sign = How to sign
how-to-sign-timestamped = POST the JSON with the header <code>{ $header }: t=&lt;unix&gt;,v1=&lt;hex&gt;</code>, where <code>v1</code> is the HMAC-SHA256 of <code>&lt;t&gt;.&lt;body&gt;</code>, keyed with the secret.
how-to-sign-standard = POST the JSON signed as in Standard Webhooks, with the headers <code>{ $id }</code>, <code>{ $time }</code> and <code>{ $header }</code>.
how-to-sign-ed25519 = The secret is an Ed25519 private key, so the signature is of the version <code>v1a</code>.
how-to-sign-body = POST the JSON with the header <code>{ $header }: sha256=&lt;hex&gt;</code>: the HMAC-SHA256 of the body, keyed with the secret.
clock-tolerance = The time must be within { $tolerance } of ours.

## The audit log

audit = Audit log
audit-lead = Who changed what, and who looked at a secret.
no-audit = Nothing has been done yet
no-audit-help = Every change is recorded here.
action = Action
target = On
actor = By
automatic = Automatic
role-owner = As owner
role-admin = As admin
role-viewer = As viewer
role-publisher = As publisher
action-connection-created = Connection created
action-connection-deleted = Connection deleted
action-connection-secret-revealed = Connection’s secret shown
action-deliveries-expired = Waiting deliveries expired
action-delivery-canceled = Delivery canceled
action-delivery-resent = Delivery resent
action-delivery-signed = Signed request copied
action-delivery-tested = Test sent
action-endpoint-created = Endpoint created
action-endpoint-deleted = Endpoint deleted
action-endpoint-disabled = Endpoint disabled
action-endpoint-overlap-ended = Old secret retired
action-endpoint-secret-revealed = Secret shown
action-endpoint-secret-rotated = Secret rotated
action-endpoint-updated = Endpoint changed
action-event-erased = Event erased
action-event-type-deleted = Event type deleted
action-event-type-updated = Event type saved
action-fleet-paused = All tenants paused
action-fleet-resumed = All tenants resumed
action-key-created = API key created
action-key-revoked = API key revoked
action-portal-session-created = Portal access granted
action-portal-session-ended = Portal access ended
action-rejected-requeued = Rejected messages requeued
action-rejected-discarded = Rejected messages discarded
action-retention-changed = Retention changed
action-replay-canceled = Replay canceled
action-replay-started = Replay started
action-subject-erased = A person’s data erased
action-tenant-erased = All events erased
action-tenant-paused = Deliveries paused
action-tenant-resumed = Deliveries resumed
action-tenant-updated = Account changed
changed-url = URL
changed-description = description
changed-event-types = events
changed-filter = filter
changed-template = template
changed-headers = extra headers
changed-secret = secret
changed-profile = profile
changed-rate-limit = requests a second
changed-max-in-flight = requests at a time
changed-ordered = order
changed-paused = paused or resumed
changed-oauth2 = OAuth2
changed-client-certificate = client certificate
changed-ca-certificate = trusted authority

## The operator's pages

fleet = Overview
fleet-lead = What is waiting and what is failing, across every tenant.
fleet-paused = Deliveries are paused for every tenant. <code>POST /v1/resume</code> ends the pause.
broker-away = RabbitMQ is not answering, so its queues cannot be counted.
backlog = Backlog
backlog-due = Due now
backlog-oldest = Longest wait
backlog-retrying = To be retried
backlog-held = Held
backlog-intake = In intake
troubled = Endpoints in trouble
troubled-failing = Failing
troubled-disabled = Disabled
none-failing = No endpoint is failing.
none-disabled = No endpoint is disabled.
streak = Failures in a row
waiting = Waiting
furthest-behind = Furthest behind
oldest-waiting = Oldest event waiting
none-behind = Nothing is waiting.
tenants = Tenants
tenants-lead = Open one to see the portal as its people do.
tenant = Tenant
tenant-id = Tenant id
open-tenant = Open any tenant
open = Open
active = Active
no-tenants = No tenants yet
no-tenants-help = A tenant appears here with its first endpoint or portal session.
rejected = Rejected
rejected-lead = Broker messages that could not become events. Fix the cause, then requeue them.
requeue = Requeue
requeue-all = Requeue all
discard = Discard
discard-all = Discard all
discard-question = Delete this message for good? It is kept nowhere else.
discard-all-question = Delete every rejected message for good? They are kept nowhere else.
source = Source
routing-key = Routing key
message-id = Message id
size = Size
bytes = { $count } B
message-body = Body
no-rejected = No rejected messages
no-rejected-help = Everything from the broker has become an event.
