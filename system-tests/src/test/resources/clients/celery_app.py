"""A Celery application. Takes a port, and then "worker", or "call" to use that worker."""
import sys

from celery import Celery

app = Celery("sums", broker=f"amqp://127.0.0.1:{sys.argv[1]}//", backend="rpc://")


@app.task(name="add", acks_late=True)
def add(left, right):
    return left + right


if sys.argv[2] == "worker":
    app.worker_main(["worker", "--pool=solo", "--hostname=adder@test", "--prefetch-multiplier=1"])
else:
    # A worker holds a task until it is due, and must raise its prefetch to see the next.
    add.apply_async((0, 0), countdown=3600)
    print(add.delay(19, 23).get(timeout=100))
    print(app.control.ping(timeout=100, limit=1))
