## Inbound connections

connections = Connections
connections-lead = The other direction: addresses where your systems send us signed notices.
no-connections = No inbound connections yet
no-connections-help = Each gives one of your systems a URL and a secret for sending JSON to { $brand }.
new-connection = New connection
create-connection = Create connection
how-to-sign = How to sign
how-to-sign-lead = Set <code>CONNECTION_URL</code> and <code>CONNECTION_SECRET</code> in the environment, and this sends a notice.
how-to-sign-timestamped = POST the JSON with the header <code>{ $header }: t=&lt;unix&gt;,v1=&lt;hex&gt;</code>, where <code>v1</code> is the HMAC-SHA256 of <code>&lt;t&gt;.&lt;body&gt;</code>, keyed with the secret.
how-to-sign-standard = POST the JSON signed as in Standard Webhooks, with the headers <code>{ $id }</code>, <code>{ $time }</code> and <code>{ $header }</code>.
how-to-sign-ed25519 = The secret is an Ed25519 private key, so the signature is of the version <code>v1a</code>.
how-to-sign-body = POST the JSON with the header <code>{ $header }: { $prefix }&lt;{ $encoding }&gt;</code>: the HMAC-SHA256 of the body, keyed with the secret.
clock-tolerance = The time must be within { $tolerance } of ours.
connections-unsigned = A connection takes only signed notices, and your account is set up without signatures. { $brand } can change that.
