## An endpoint's settings

url = URL
url-hint = We send each event here, in a POST with a JSON body.
url-hint-verified = We send each event here, in a POST with a JSON body. A new URL must first answer a challenge.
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
metadata = Metadata
metadata-hint = Optional. A JSON object for your own notes. It is not sent to the receiver.
