"""Serves moto's SQS on a loopback port, one call at a time.

SQS gives a FIFO queue's group to one receiver at a time. Moto takes no lock, and a long poll of its own looks
at the groups in flight only when it starts, so it would give one group to several.
"""

import argparse
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.moto_server.werkzeug_app import create_backend_app  # type: ignore[import-not-found]
from moto.sqs.models import SQSBackend  # type: ignore[import-not-found]
from werkzeug.serving import run_simple  # type: ignore[import-not-found]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("port", type=int)

turn = threading.Condition()
moto = create_backend_app("sqs")
receive = SQSBackend.receive_message


def long_poll(backend: Any, queue: str, count: int, wait_seconds: int, *rest: Any) -> Any:
    """Polls without waiting after each other call, and gives up its turn in between."""
    return turn.wait_for(lambda: receive(backend, queue, count, 0, *rest), wait_seconds)


def serve_in_turn(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    with turn:
        answer: Iterable[bytes] = moto(environ, start_response)
        turn.notify_all()
        return answer


SQSBackend.receive_message = long_poll
run_simple("127.0.0.1", parser.parse_args().port, serve_in_turn, threaded=True)
