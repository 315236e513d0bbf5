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
