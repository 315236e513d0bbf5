## The operator's pages about one tenant

account = Account
account-lead = What you decide about this tenant. Its own people do not see these pages.
account-plan = Plan
account-keys = API keys
account-delete = Deletion
account-locale = Language of its mail
account-metadata-hint = Optional. A JSON object of your own, which the tenant can read through the API.
account-delete-warning = The endpoints, keys and sessions of <bdi><strong>{ $name }</strong></bdi> end at once, and its events and audit log are removed. Only its usage and the fact of the deletion remain. This cannot be undone.
account-delete-label = To confirm, type <code>{ $id }</code>
account-delete-now = Delete this tenant
key-new = New key
key-new-lead = For the tenant’s own automation. It manages endpoints and deliveries, and cannot publish, erase or end your pause.
key-create = Create key
key-shown-once = Copy the key <bdi><strong>{ $name }</strong></bdi> now. It is shown only this once.
key-revoke = Revoke
key-revoke-question = Revoke <bdi><strong>{ $name }</strong></bdi>? Whatever uses it is refused from now on.
key-revoke-confirm = Yes, revoke it
no-keys = No keys yet
no-keys-help = The keys that reach only this tenant appear here.
