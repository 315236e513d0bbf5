## Where the links in mail lead

mail-pending = Get webhook alerts?
mail-pending-help = Confirm, and <strong>{ $address }</strong> will be told when a webhook endpoint of <bdi>{ $account }</bdi> is failing, has recovered or is disabled.
mail-pending-action = Confirm
mail-confirmed = Alerts are on
mail-confirmed-help = <strong>{ $address }</strong> gets alerts from each webhook endpoint of <bdi>{ $account }</bdi> that lists it.
mail-confirmed-action = Unsubscribe
mail-unsubscribed = You are unsubscribed
mail-unsubscribed-help = <strong>{ $address }</strong> gets no alerts about the webhook endpoints of <bdi>{ $account }</bdi>.
mail-unsubscribed-action = Subscribe again
mail-unknown = This link does not work
mail-unknown-help = Check that you copied all of it from the message. If you did, the account is gone, and will send you nothing more.
mail-recipient = Recipient, by a link
action-alert-email-confirmation-requested = Alert address asked to confirm
action-alert-email-confirmed = Alert address confirmed
action-alert-email-unsubscribed = Alert address unsubscribed
