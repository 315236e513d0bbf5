## Retractions

retractions = Retractions
retractions-lead = Stop the events that a faulty publisher sent. What has been delivered stays delivered.
retractions-so-far = So far
retraction-new = New retraction
retraction-new-lead = By the time at which events were accepted. They are counted first, and you confirm.
retraction-until-hint = Left empty, now.
retraction-count = Count the events
retraction-estimate =
    { $count ->
        [one] This would retract { $count } event. Tenants: { $tenants }.
       *[other] This would retract { $count } events. Tenants: { $tenants }.
    }
retraction-incomplete = The count ran out of time, so there may be more.
retraction-empty = No event fits this.
retraction-start = Retract these events
retraction-question = Their waiting deliveries are canceled, and no resend or replay brings them back. This cannot be undone.
retraction-confirm = Yes, retract them
retraction-stopped = Events: { $events } · Deliveries canceled: { $deliveries }
retraction-running = Running
retraction-done = Done
no-retractions = No retractions
no-retractions-help = One that is started shows its progress here.
