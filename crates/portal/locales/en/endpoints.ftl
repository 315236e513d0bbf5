## Endpoints

endpoints = Endpoints
endpoints-lead = The addresses that receive your events, and how each is doing.
endpoint = Endpoint
deleted-endpoint = Deleted endpoint
new-endpoint = New endpoint
no-endpoints = No endpoints yet
no-endpoints-help = Add the URL of your system, and it gets a request whenever something happens.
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
standing-unverified = Not verified
why-unverified = Nothing is sent to this URL until it has answered our challenge.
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
do-failing = Fix the receiver or its URL, and send a test. Then send everything that is missing.
do-circuit-open = Bring it back up. We keep checking, and send what was held as soon as it answers.
do-retry-after = You need do nothing: deliveries are held until then, and then go out.
do-paused = Its deliveries are held, and go out when you resume it.
do-paused-by-platform = You need do nothing: your events are kept, and go out when the pause ends.
do-disabled = Fix the receiver and send a test. Then send everything that is missing, which also enables it again.
do-gone = If it has moved, change its URL in the settings. Then send everything that is missing, which also enables it again.
also-paused-by-platform = { $brand } has paused deliveries too, so nothing goes out before that pause ends.
latest-failure = Latest failure:
see-failure = Read the response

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
