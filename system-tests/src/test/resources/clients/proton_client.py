"""Usage: PORT send ADDRESS BODY, or PORT receive ADDRESS COUNT, which prints 'sender:NAME BODY' for each."""
import sys

from proton import Message
from proton.utils import BlockingConnection

port, verb, address, argument = sys.argv[1:]
connection = BlockingConnection(f"amqp://127.0.0.1:{port}", timeout=60)
if verb == "send":
    connection.create_sender(address).send(Message(body=argument, properties={"sender": "proton"}))
else:
    receiver = connection.create_receiver(address)
    for _ in range(int(argument)):
        message = receiver.receive()
        # Joining fails unless the body arrived as text.
        print("sender:" + message.properties["sender"] + " " + message.body)
        receiver.accept()
    receiver.close()
connection.close()
