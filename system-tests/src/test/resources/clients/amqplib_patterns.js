// The six usual messaging patterns with amqplib. Takes a port, and prints a line for each pattern.
const amqp = require("amqplib");

/** Consumes until that many messages have come. */
function take(channel, queue, count, options = { noAck: true }) {
  const messages = [];
  return new Promise((resolve) =>
    channel.consume(queue, (message) => messages.push(message) === count && resolve(messages), options),
  );
}

const bodies = (messages) => messages.map((message) => message.content.toString()).join(",");
const privateQueue = async (channel) => (await channel.assertQueue("", { exclusive: true })).queue;

async function hello(channel) {
  await channel.assertQueue("hello", { durable: false });
  channel.sendToQueue("hello", Buffer.from("world"));
  return bodies(await take(channel, "hello", 1));
}

/** One worker takes a task and dies with it, and the other does all the work. */
async function work(connection, channel) {
  await channel.assertQueue("tasks", { durable: true });
  for (const task of "abc") {
    channel.sendToQueue("tasks", Buffer.from(task), { persistent: true });
  }
  await channel.waitForConfirms();
  const stuck = await connection.createChannel();
  await stuck.prefetch(1);
  await take(stuck, "tasks", 1, { noAck: false });
  const busy = await connection.createChannel();
  await busy.prefetch(1);
  const done = [];
  return new Promise((resolve) =>
    busy.consume("tasks", (task) => {
      done.push(task.content + (task.fields.redelivered ? "!" : ""));
      busy.ack(task);
      if (done.length === 2) stuck.close();
      if (done.length === 3) resolve(done.join(","));
    }),
  );
}

/** Binds a queue for each pair of a key and the number of messages to expect. */
async function route(channel, kind, bindings, keys) {
  await channel.assertExchange(kind, kind, { durable: false });
  const received = [];
  for (const [key, count] of bindings) {
    const queue = await privateQueue(channel);
    await channel.bindQueue(queue, kind, key);
    received.push(take(channel, queue, count));
  }
  keys.forEach((key) => channel.publish(kind, key, Buffer.from(key)));
  return (await Promise.all(received)).map(bodies).join(" ");
}

async function rpc(channel) {
  await channel.assertQueue("square", { durable: false });
  await channel.consume("square", (request) => {
    const { replyTo, correlationId } = request.properties;
    channel.sendToQueue(replyTo, Buffer.from(String(Number(request.content) ** 2)), { correlationId });
    channel.ack(request);
  });
  const replyTo = await privateQueue(channel);
  channel.sendToQueue("square", Buffer.from("7"), { replyTo, correlationId: "c1" });
  const [reply] = await take(channel, replyTo, 1);
  return `${reply.properties.correlationId}=${reply.content}`;
}

async function main() {
  const connection = await amqp.connect(`amqp://127.0.0.1:${process.argv[2]}`);
  const channel = await connection.createConfirmChannel();
  const topics = ["net.info", "net.error", "disk.a.b", "disk.error"];
  console.log("hello", await hello(channel));
  console.log("work", await work(connection, channel));
  console.log("fanout", await route(channel, "fanout", [["", 2], ["", 2]], ["a", "b"]));
  console.log("direct", await route(channel, "direct", [["error", 1], ["info", 1]], ["debug", "info", "error"]));
  console.log("topic", await route(channel, "topic", [["*.error", 2], ["disk.#", 2]], topics));
  console.log("rpc", await rpc(channel));
  await connection.close();
}

main();
