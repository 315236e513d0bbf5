## A URL that has yet to be verified

challenge-how = We POST an event of the type <code>pombo.endpoint.challenge</code>, whose data has a <code>challenge</code>. Answer with a 2xx status and that value as the body, alone or as <code>{"{"}"challenge": "…"{"}"}</code>. Your events are held until then.
challenge-waiting = A challenge is waiting or on its way…
challenge-latest = The latest challenge, { $when }:
challenge-again = Send the challenge again
challenge-request = See its request and response
challenge-see = See how to answer it
