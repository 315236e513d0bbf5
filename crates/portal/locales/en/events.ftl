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
