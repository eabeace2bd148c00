"""The six usual messaging patterns with pika. Takes a port, and prints a line for each pattern."""
import itertools
import sys

import pika

connection = pika.BlockingConnection(pika.ConnectionParameters("127.0.0.1", int(sys.argv[1])))
channel = connection.channel()


def take(queue, count):
    deliveries = channel.consume(queue, auto_ack=True)
    bodies = [body.decode() for _, _, body in itertools.islice(deliveries, count)]
    channel.cancel()
    return ",".join(bodies)


def private_queue():
    return channel.queue_declare("", exclusive=True).method.queue


def wait_until(condition):
    while not condition():
        connection.process_data_events(time_limit=1)


def hello():
    channel.queue_declare("hello")
    channel.basic_publish("", "hello", "world")
    return take("hello", 1)


def work():
    """One worker takes a task and dies with it, and the other does all the work."""
    channel.queue_declare("tasks", durable=True)
    for task in "abc":
        channel.basic_publish("", "tasks", task, pika.BasicProperties(delivery_mode=2))
    stuck, busy = connection.channel(), connection.channel()
    held, done = [], []

    def finish(worker, method, _, body):
        done.append(body.decode() + ("!" if method.redelivered else ""))
        worker.basic_ack(method.delivery_tag)

    stuck.basic_qos(prefetch_count=1)
    stuck.basic_consume("tasks", lambda *delivery: held.append(delivery))
    wait_until(lambda: held)
    busy.basic_qos(prefetch_count=1)
    busy.basic_consume("tasks", finish)
    wait_until(lambda: len(done) == 2)
    stuck.close()
    wait_until(lambda: len(done) == 3)
    return ",".join(done)


def route(kind, bindings, keys):
    """Binds a queue for each pair of a key and the number of messages to expect."""
    channel.exchange_declare(kind, kind)
    queues = [(private_queue(), key, count) for key, count in bindings]
    for queue, key, _ in queues:
        channel.queue_bind(queue, kind, key)
    for key in keys:
        channel.basic_publish(kind, key, key)
    return " ".join(take(queue, count) for queue, _, count in queues)


def rpc():
    def serve(server, method, request, body):
        answer = pika.BasicProperties(correlation_id=request.correlation_id)
        server.basic_publish("", request.reply_to, str(int(body) ** 2), answer)
        server.basic_ack(method.delivery_tag)

    channel.queue_declare("square")
    connection.channel().basic_consume("square", serve)
    replies, answers = private_queue(), []
    channel.basic_consume(replies, lambda _, __, reply, body: answers.append(f"{reply.correlation_id}={body.decode()}"), True)
    channel.basic_publish("", "square", "7", pika.BasicProperties(reply_to=replies, correlation_id="c1"))
    wait_until(lambda: answers)
    return answers[0]


print("hello", hello())
print("work", work())
print("fanout", route("fanout", [("", 2), ("", 2)], ["a", "b"]))
print("direct", route("direct", [("error", 1), ("info", 1)], ["debug", "info", "error"]))
print("topic", route("topic", [("*.error", 2), ("disk.#", 2)], ["net.info", "net.error", "disk.a.b", "disk.error"]))
print("rpc", rpc())
connection.close()
