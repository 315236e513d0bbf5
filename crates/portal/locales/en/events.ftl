## Events

events = Events
events-lead = What happened. Open one to see which endpoints got it, and why the others did not.
event = Event
event-type = Event type
find = Find
event-not-found = No event has the id <code>{ $id }</code>. It was never published, or is older than the log is kept.
no-events = No events yet
no-events-help = They appear here as they happen, whether or not an endpoint wants them.
erased = Erased
outcomes = Where it went
outcome = What happened
nowhere-to-go = So this event had nowhere to go.
not-sent = Not sent
missed-other-channel = The event was not in any of the endpoint’s channels.
missed-not-subscribed = The endpoint was not subscribed to this type.
missed-filtered-out = The endpoint’s filter left it out.
missed-created-later = The endpoint did not exist yet.
missed-deleted = The endpoint had been deleted.
missed-test-event = It was a test for another endpoint.
missed-not-in-plan = Your plan does not include this type.
event-data = Data
event-context = Context
event-erased = This event’s data has been erased.
event-retracted = { $brand } has retracted this event. It is not sent any more, and cannot be resent.
event-id = Event id
happened = Happened
scheduled-for = Scheduled for
ordering-key = Ordering key
search-events = Search the events
search-placeholder = An order number, a name or an id
search-match = Found in
search-reached = Searched back to { $when }.
search-on = Search older events
search-unreadable =
    { $count ->
        [one] { $count } event could not be read, and was not searched.
       *[other] { $count } events could not be read, and were not searched.
    }
retracted = Retracted
