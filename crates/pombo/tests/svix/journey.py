"""Uses the server at SVIX_URL, with SVIX_TOKEN, through whichever Svix SDK is installed: 1.x or 2.x."""

import base64
import json
import os
import secrets
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import svix  # type: ignore[import-not-found]
from svix.exceptions import HttpError, HTTPValidationError  # type: ignore[import-not-found]

sdk = svix.api
# Version 2 renamed these.
OLD = svix.__version__.startswith("1.")
PUT = "update" if OLD else "upsert"
PUT_HEADERS = "update_headers" if OLD else "set_headers"
FILTER = "filter_types" if OLD else "event_types"
EndpointPut = sdk.EndpointUpdate if OLD else sdk.EndpointUpsertIn
EventTypePut = sdk.EventTypeUpdate if OLD else sdk.EventTypeUpsertIn

# Other runs share the server.
APP = f"py-{secrets.token_hex(6)}"
PAID, SENT, GONE = (f"{APP}.{name}" for name in ("paid", "sent", "gone"))
ORDER = {"order": 1042, "city": "São Paulo"}
EXAMPLE = {"order": 1}
SINCE = datetime.now(UTC) - timedelta(minutes=5)


class Request(NamedTuple):
    endpoint: str
    headers: dict[str, str]
    body: bytes


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        fails = self.path == "/flaky" and not ids_at("flaky")
        requests.append(Request(self.path[1:], {k.lower(): v for k, v in self.headers.items()}, body))
        self.send_response(500 if fails else 200)
        self.send_header("content-length", "6")
        self.end_headers()
        self.wfile.write(b"thanks")

    def log_message(self, format: str, *args: Any) -> None:
        pass


def connect(token: str) -> Any:
    url = os.environ["SVIX_URL"]
    assert url, "SVIX_URL is empty, so the SDK would call Svix's cloud"
    return svix.Svix(token, svix.SvixOptions(server_url=url))


def same(actual: object, expected: object) -> None:
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def eventually(read: Callable[[], object], expected: object) -> None:
    deadline = time.monotonic() + 30
    while (actual := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    same(actual, expected)


def refused(status: int, call: Callable[..., object], *arguments: object) -> Any:
    try:
        answer = call(*arguments)
    except (HttpError, HTTPValidationError) as error:
        same((error.status_code, type(error)), (status, HTTPValidationError if status == 422 else HttpError))
        return error
    raise AssertionError(f"expected {status}, got {answer!r}")


def listed(call: Callable[..., Any], options: Any, field: str = "id", **filters: object) -> list[Any]:
    """One field of every item, sorted. The pages are small, so that most lists have several."""
    values: list[Any] = []
    iterator = None
    for _ in range(500):
        page = call(options(limit=2, iterator=iterator, **filters))
        assert len(page.data) <= 2, page
        values += [getattr(item, field) for item in page.data]
        if page.done:
            return sorted(values)
        iterator = page.iterator
    raise AssertionError("the list does not end")


def ids_at(endpoint: str) -> list[str]:
    return sorted(request.headers["svix-id"] for request in requests if request.endpoint == endpoint)


def arrival(endpoint: str, message: Any) -> Request:
    eventually(lambda: message.id in ids_at(endpoint), True)
    return next(r for r in requests if (r.endpoint, r.headers["svix-id"]) == (endpoint, message.id))


def send(event_type: str, key: str | None = None, **fields: object) -> Any:
    message = sdk.MessageIn(event_type=event_type, payload=ORDER, **fields)
    return api.message.create(APP, message, sdk.MessageCreateOptions(idempotency_key=key))


def payload_of(message: str) -> Any:
    return api.message.get(APP, message, sdk.MessageGetOptions(with_content=True)).payload


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()


def rotate(**fields: str) -> Any:
    api.endpoint.rotate_secret(APP, "all", sdk.EndpointSecretRotateIn(**fields))
    return api.endpoint.get_secret(APP, "all").key


def applications() -> None:
    wanted = sdk.ApplicationIn(name="Acme", uid=APP, metadata={"plan": "free"})
    app = api.application.create(wanted)
    same((app.id[:4], app.name, app.uid, app.metadata), ("app_", "Acme", APP, {"plan": "free"}))
    same(refused(409, api.application.create, wanted).code, "conflict")
    same(api.application.get_or_create(wanted).id, app.id)
    same((api.application.get(app.id).uid, api.application.get(APP).id), (APP, app.id))
    put = getattr(api.application, PUT)(APP, sdk.ApplicationIn(name="Acme Ltd", uid=APP))
    same((put.id, put.name), (app.id, "Acme Ltd"))
    patched = api.application.patch(APP, sdk.ApplicationPatch(metadata={"plan": "pro"}))
    same((patched.name, patched.metadata), ("Acme Ltd", {"plan": "pro"}))

    others = [api.application.get_or_create(sdk.ApplicationIn(name=n, uid=f"{APP}-{n}")).id for n in "bc"]
    found = listed(api.application.list, sdk.ApplicationListOptions)
    same([found.count(each) for each in (app.id, *others)], [1, 1, 1])
    api.application.delete(f"{APP}-c")
    same(refused(404, api.application.get, others[1]).code, "not_found")


def validation() -> None:
    error = refused(422, api.application.create, sdk.ApplicationIn(name="Acme", uid="has a space"))
    same(error.detail[0].loc[0], "body")


def event_types() -> None:
    schemas = {"1": {"type": "object", "examples": [EXAMPLE]}}
    for name in PAID, SENT, GONE:
        same(api.event_type.create(sdk.EventTypeIn(name=name, description="New", schemas=schemas)).name, name)
    same(api.event_type.get(PAID).schemas, schemas)
    same(getattr(api.event_type, PUT)(SENT, EventTypePut(description="Shipped")).description, "Shipped")
    api.event_type.delete(GONE)
    same(api.event_type.get(GONE).archived, True)
    for archived, expected in (False, [PAID, SENT]), (True, [GONE, PAID, SENT]):
        names = listed(api.event_type.list, sdk.EventTypeListOptions, "name", include_archived=archived)
        same([name for name in names if name.startswith(APP)], expected)


def endpoints() -> None:
    filters: dict[str, dict[str, list[str]]] = {
        "all": {},
        "eu": {FILTER: [PAID], "channels": ["eu"]},
        "us": {"channels": ["us"]},
    }
    for uid, fields in filters.items():
        made = api.endpoint.create(APP, sdk.EndpointIn(url=f"{hook}/{uid}", uid=uid, secret=SECRET, **fields))
        same((made.id[:3], api.endpoint.get(APP, made.id).uid), ("ep_", uid))
    put = getattr(api.endpoint, PUT)(APP, "us", EndpointPut(url=f"{hook}/us", uid="us", channels=["ca"]))
    same(put.channels, ["ca"])
    api.endpoint.patch(APP, "eu", sdk.EndpointPatch(description="Europe"))
    eu = api.endpoint.get(APP, "eu")
    same((eu.url, eu.description, eu.channels, getattr(eu, FILTER)), (f"{hook}/eu", "Europe", ["eu"], [PAID]))
    same(listed(partial(api.endpoint.list, APP), sdk.EndpointListOptions, "uid"), ["all", "eu", "us"])


def headers() -> None:
    first = sdk.EndpointHeadersIn(headers={"x-shop": "1", "Authorization": "Bearer made-up"})
    getattr(api.endpoint, PUT_HEADERS)(APP, "eu", first)
    api.endpoint.patch_headers(APP, "eu", sdk.EndpointHeadersPatchIn(headers={"x-region": "eu"}))
    stored = api.endpoint.get_headers(APP, "eu")
    same(stored.headers, {"x-shop": "1", "x-region": "eu"})
    same([name.lower() for name in stored.sensitive], ["authorization"])


def messages() -> tuple[Any, Any, Any]:
    paid = send(PAID, channels=["eu"], event_id="order-1042")
    same((paid.id[:4], paid.event_type, paid.event_id, paid.channels), ("msg_", PAID, "order-1042", ["eu"]))
    refused(409, partial(send, PAID, event_id="order-1042"))
    sent = send(SENT, channels=["eu", "ca"])
    plain = send(PAID, key=APP)
    same(send(PAID, key=APP).id, plain.id)
    same((api.message.get(APP, "order-1042").id, payload_of(paid.id)), (paid.id, ORDER))

    ids = partial(listed, partial(api.message.list, APP), sdk.MessageListOptions)
    everything = sorted([paid.id, sent.id, plain.id])
    eventually(ids, everything)
    same(ids(channel="ca"), [sent.id])
    same(ids(event_types=[SENT, GONE]), [sent.id])
    same(ids(before=SINCE), [])
    # With `after` alone, Svix starts at the oldest page, where `iterator` leads nowhere.
    same(ids(after=SINCE, before=SINCE + timedelta(hours=1)), everything)

    eventually(lambda: [ids_at(uid) for uid in ("all", "eu", "us")], [everything, [paid.id], [sent.id]])
    request = arrival("eu", paid)
    same(json.loads(request.body), ORDER)
    same((request.headers["authorization"], request.headers["x-region"]), ("Bearer made-up", "eu"))
    return paid, sent, plain


def attempts(paid: Any, sent: Any, plain: Any) -> None:
    log, everything = api.message_attempt, sorted([paid.id, sent.id, plain.id])
    by_endpoint = partial(log.list_by_endpoint, APP, "all"), sdk.MessageAttemptListByEndpointOptions
    eventually(lambda: listed(*by_endpoint, "msg_id", status=sdk.MessageStatus.SUCCESS), everything)
    same(listed(*by_endpoint, status=sdk.MessageStatus.FAIL), [])
    by_message = partial(log.list_by_msg, APP, paid.id), sdk.MessageAttemptListByMsgOptions
    eventually(lambda: listed(*by_message, "url"), [f"{hook}/all", f"{hook}/eu"])
    attempted = partial(log.list_attempted_messages, APP, "all")
    same(listed(attempted, sdk.MessageAttemptListAttemptedMessagesOptions), everything)
    destinations = log.list_attempted_destinations(APP, paid.id).data
    same({each.uid: each.status for each in destinations}, {"all": 0, "eu": 0})
    eventually(lambda: api.endpoint.get_stats(APP, "all").success, 3)

    log.resend(APP, paid.id, "eu")
    eventually(lambda: ids_at("eu"), [paid.id, paid.id])
    eventually(lambda: listed(*by_message, "response_status_code"), [200, 200, 200])


def expunging(message: Any) -> None:
    log = api.message_attempt
    attempt = log.list_by_msg(APP, message.id, sdk.MessageAttemptListByMsgOptions(with_content=True)).data[0]
    same((attempt.response, log.get(APP, message.id, attempt.id).response), ("thanks", "thanks"))
    log.expunge_content(APP, message.id, attempt.id)
    same(log.get(APP, message.id, attempt.id).response, "EXPUNGED")
    api.message.expunge_content(APP, message.id)
    same(payload_of(message.id), {"expired": True})


def example() -> None:
    # An example may obey the endpoint's filters, so it goes to the one that has none.
    message = api.endpoint.send_example(APP, "all", sdk.EventExampleIn(event_type=PAID))
    same(json.loads(arrival("all", message).body), EXAMPLE)


def recovery() -> None:
    api.endpoint.create(APP, sdk.EndpointIn(url=f"{hook}/flaky", uid="flaky", secret=SECRET))
    message = send(SENT)
    log = partial(api.message_attempt.list_by_endpoint, APP, "flaky"), sdk.MessageAttemptListByEndpointOptions
    eventually(lambda: 500 in listed(*log, "response_status_code"), True)
    api.endpoint.recover(APP, "flaky", sdk.RecoverIn(since=SINCE))
    eventually(lambda: set(listed(*log, "response_status_code")), {200, 500})
    same(set(ids_at("flaky")), {message.id})


def rotation() -> None:
    same(api.endpoint.get_secret(APP, "all").key, SECRET)
    chosen = new_secret()
    same(rotate(key=chosen), chosen)
    generated = rotate()
    assert generated not in (SECRET, chosen), "the secret did not change"
    request = arrival("all", send(PAID))
    for secret in SECRET, chosen, generated:
        svix.Webhook(secret).verify(request.body, request.headers)


def signatures() -> None:
    for request in requests:
        svix.Webhook(SECRET).verify(request.body, request.headers)


def portal() -> None:
    customer = connect(api.authentication.app_portal_access(APP, sdk.AppPortalAccessIn()).token)
    same(sorted(each.uid for each in customer.endpoint.list(APP).data), ["all", "eu", "flaky", "us"])
    refused(404, customer.endpoint.list, f"{APP}-b")


SECRET = new_secret()
requests: list[Request] = []
api = connect(os.environ["SVIX_TOKEN"])
receiver = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
threading.Thread(target=receiver.serve_forever, daemon=True).start()
hook = f"http://127.0.0.1:{receiver.server_port}"

applications()
validation()
event_types()
endpoints()
headers()
published = messages()
attempts(*published)
expunging(published[0])
example()
recovery()
rotation()
signatures()
portal()
