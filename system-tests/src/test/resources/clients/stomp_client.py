"""stomp.py in each version: heartbeats, a transaction, acknowledgements and a reply. It takes the port."""
import queue
import sys

import stomp


class Inbox(stomp.ConnectionListener):
    def __init__(self):
        self.frames = queue.Queue()

    def on_message(self, frame):
        self.frames.put(frame)

    on_receipt = on_error = on_message

    def take(self, command):
        frame = self.frames.get(timeout=60)
        assert frame.cmd == command, frame
        return frame


for version, kind in (("1.0", stomp.Connection10), ("1.1", stomp.Connection11), ("1.2", stomp.Connection12)):
    client = kind([("127.0.0.1", int(sys.argv[1]))], **({} if version == "1.0" else {"heartbeats": (30000, 30000)}))
    inbox = Inbox()
    client.set_listener("", inbox)
    client.connect("admin", "root", wait=True)
    work = "/queue/python-" + version
    client.subscribe(work, id="work", ack="client")

    for text, end in (("dropped", client.abort), ("grüße", client.commit)):
        transaction = client.begin()
        client.send(work, text, headers={"note": "a:b", "reply-to": "/temp-queue/answers"}, transaction=transaction)
        end(transaction)
    request = inbox.take("MESSAGE")
    assert (request.body, request.headers["note"]) == ("grüße", "a:b"), request

    ids = {"1.0": ["message-id"], "1.1": ["message-id", "subscription"], "1.2": ["ack"]}[version]
    client.ack(*(request.headers[name] for name in ids), receipt="settled")
    inbox.take("RECEIPT")
    client.send(request.headers["reply-to"], "answer")
    assert inbox.take("MESSAGE").headers["subscription"] == "/temp-queue/answers"
    client.disconnect()
    print(version, "ok")
