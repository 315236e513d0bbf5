## The secret

signing-secret = Signing secret
signing-secret-lead = It signs every request, in the header <code>{ $header }</code>. Keep it as you would a password.
reveal = Show the secret
secret-hidden = Only for owners and admins
public-key-lead = Your receiver needs only this public key:
rotate = Rotate the secret
rotate-lead = Both secrets sign for a while, so that nothing is refused during the change.
overlap-label = Keep signing with the old one for
overlap-none = No time: it has leaked
rotate-now = Rotate now
overlap = The old secret also signs until { $when }.
end-overlap = Stop using it now
verify = Verify the signature
verify-lead = Pass the body exactly as it arrived, before you parse it.
code-language = Programming language
answer-within = Answer with a 2xx status within { $timeout }.
retried-after = Otherwise we try again after
