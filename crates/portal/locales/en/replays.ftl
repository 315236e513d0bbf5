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
