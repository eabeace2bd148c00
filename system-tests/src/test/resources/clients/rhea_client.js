// Usage: PORT send ADDRESS BODY, or PORT receive ADDRESS COUNT, which prints 'sender:NAME BODY' for each.
const rhea = require("rhea");

const [port, verb, address, argument] = process.argv.slice(2);
const connection = rhea.connect({ host: "127.0.0.1", port: Number(port), reconnect: false });
if (verb === "send") {
  const message = { body: argument, application_properties: { sender: "rhea" } };
  const sender = connection.open_sender(address);
  sender.once("sendable", () => sender.send(message));
  sender.on("accepted", () => connection.close());
  sender.on("rejected", ({ delivery }) => {
    throw new Error(JSON.stringify(delivery.remote_state));
  });
} else {
  let left = Number(argument);
  connection.open_receiver(address).on("message", ({ message }) => {
    console.log(`sender:${message.application_properties.sender}`, message.body);
    if (--left === 0) {
      setImmediate(() => connection.close());
    }
  });
}
