## What a form did

done-created = The endpoint is ready. Keep its secret, add the check to your receiver, and send a test.
done-created-unsigned = The endpoint is ready. Send a test.
done-saved = Saved. The change applies from the next attempt.
done-resumed = Resumed. The deliveries that were held are going out.
done-not-flowing = The endpoint is on again, but its deliveries are still held, for the reason below.
done-endpoint-deleted = The endpoint was deleted.
done-rotated = The secret was replaced. Install the new one in your receiver.
done-overlap-ended = The old secret no longer signs.
done-resent = Resend requested. The attempt appears below.
done-canceled = The delivery was canceled.
done-connection-deleted = The connection was deleted.
done-requeued = Sent back to intake. A message that is still at fault returns here.
done-not-requeued = Nothing was requeued: the message is gone, or its source is no longer in the settings.
done-discarded = Discarded.
done-not-discarded = Nothing was discarded: the message was gone already.
done-signed-out = You have signed out
done-recovering = Started. Its progress is under Recent replays.
done-challenged = A new challenge was requested.
done-retracting = The retraction has started.
done-account-saved = Saved.
done-key-revoked = The key was revoked.
done-tenant-deleted = The tenant was deleted. Its log is being removed.
done-created-unverified = The endpoint was created. It gets events once its URL has answered our challenge.
done-created-pull = The endpoint is ready. Make a token for your program, and keep the secret.
