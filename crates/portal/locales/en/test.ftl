## A test event

test-title = Send a test
test-lead-pull = One example event. It waits until your program asks for it, and comes again unless it is acknowledged.
test-lead = One example event. It is not retried, and goes out also while the endpoint is paused.
send-test = Send test
test-waiting = The test is queued. Waiting for its result…
test-canceled = The test was canceled, and has no result.
test-passed = It works.
test-failed = The test failed.
test-no-types = Your plan includes no event types, so there is nothing to test with.
