## The secret

signing-secret = Signing secret
signing-secret-lead = It signs every request, in the header <code>{ $header }</code>. Keep it as you would a password.
unsigned = Requests to this endpoint are not signed. So that your receiver can tell them from anyone else’s, add a header, a password or a client certificate under Destination format.
reveal = Show the secret
secret-hidden = Only for owners and admins
public-key-lead = Your receiver needs only this public key:
rotate = Rotate the secret
rotate-lead = Both secrets sign for a while, so that nothing is refused during the change.
overlap-label = Keep signing with the old one for
rotate-now = Rotate now
leaked = The secret has leaked
leaked-question = The current secret stops signing at once. Your receiver will refuse every request until you install the new one. Replace it?
leaked-in-overlap-question = Both the current secret and the old one stop signing at once. Your receiver will refuse every request until you install the new secret. Replace them?
confirm-replace = Yes, replace it
overlap = The old secret also signs until { $when }.
end-overlap = Stop using it now
end-overlap-question = The old secret stops signing at once. A receiver that does not have the current one yet will refuse every request. Stop it?
confirm-stop = Yes, stop it
verify = Verify the signature
verify-lead = Pass the body exactly as it arrived, before you parse it.
code-language = Programming language
answer-within = Answer with a 2xx status within { $timeout }.
retried-after = Otherwise we try again after
