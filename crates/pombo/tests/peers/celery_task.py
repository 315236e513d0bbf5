"""Sends one task as Celery does by default, which declares the queue, and prints the task's id."""

import argparse

from celery import Celery  # type: ignore[import-not-found]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("amqp_url")
parser.add_argument("queue")
parser.add_argument("--gzip", action="store_true", help="send with compression='gzip'")
arguments = parser.parse_args()

# Waiting for the broker's confirmation is not a default, but changes nothing in the message.
with Celery(broker=arguments.amqp_url, broker_transport_options={"confirm_publish": True}) as app:
    task = app.send_task(
        "shop.tasks.order_created",
        kwargs={"order_id": 1042, "customer_id": "acme", "total": 197.5},
        queue=arguments.queue,
        compression="gzip" if arguments.gzip else None,
    )
    print(task.id)
