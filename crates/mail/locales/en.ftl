# Plain text. A paragraph is one line, which the reader's program wraps.

confirmation-subject = { $platform }: confirm that you want webhook alerts
confirmation =
    Someone asked { $platform } to tell this address when their webhook endpoint is failing, has recovered or is disabled.

    To get these alerts, open this link and confirm:
    { $link }

    If you do not want them, ignore this message. You will get no alerts, and no reminder.

subject-failing = { $platform }: your webhook endpoint at { $host } is failing
subject-recovered = { $platform }: your webhook endpoint at { $host } has recovered
subject-disabled = { $platform }: your webhook endpoint at { $host } was disabled
subject-many = { $platform }: webhook endpoints: { $counts }
count-failing = { $count } failing
count-recovered = { $count } recovered
count-disabled = { $count } disabled

account = Account: { $account }
time = { $year }-{ $month }-{ $day } at { $clock } UTC

failing = The endpoint { $endpoint } has been failing since { $time }.
recovered = The endpoint { $endpoint } was failing, and recovered on { $time }.
disabled-failing = The endpoint { $endpoint } was disabled on { $time }, after failing for too long.
disabled-gone = The endpoint { $endpoint } was disabled on { $time }, because it answered that it is gone (HTTP 410).
changes = Its state has changed { $count } times since the last alert.
more = Endpoints that are not listed here: { $count }.

latest-failure = Latest failure: { $cause }
cause-status = it answered with HTTP { $status }.
cause-redirect = it answered with a redirect (HTTP { $status }), and redirects are not followed.
cause-timeout = it timed out before it answered.
cause-dns = its name was not found in DNS.
cause-blocked = its network address is not one that webhooks may be sent to.
cause-refused = it refused the connection.
cause-connect = no connection could be made.
cause-tls = no secure connection (TLS) could be made. Check its certificate.
cause-closed = it closed the connection without an answer.
cause-oauth = no OAuth2 token could be had for it.
cause-template = its template could not make the request's body.
cause-service = its broker, queue or bucket did not take the message.
cause-challenge = it did not answer the request that verifies its URL with the expected value.

advice-failing = Failed deliveries are retried for a limited time. Your webhook settings in { $platform } show each attempt.
advice-recovered = Deliveries that ran out of retries meanwhile can be sent again from your webhook settings in { $platform }.
advice-disabled = A disabled endpoint gets no events. When it is fixed, enable it in your webhook settings in { $platform }.

unsubscribe =
    To stop these alerts from { $platform }:
    { $link }
