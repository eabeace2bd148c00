import { get } from "../api.js";
import { h, update } from "../dom.js";
import { Screen } from "../parts/screen.js";
import { button, card, faint, protocol, toast } from "../parts/widgets.js";

/** @import { Self } from "../types.js" */
/**
 * @typedef {{host: string, port: string, tls: boolean, user: string, namespace: string, login: string}} Door
 * The user is empty while logins are off, and the namespace while there is only default. The login has both.
 */

/** @type {{title: string, listener: string, code: (door: Door) => string}[]} */
const SNIPPETS = [
  {
    title: "MQTT, with Mosquitto's tools",
    listener: "mqtt",
    code: ({ host, port, tls, login: user }) => {
      const to = `-h ${host} -p ${port}${tls ? " --cafile ca.pem" : ""}${user && ` -u ${user} -P PASSWORD`}`;
      return `mosquitto_sub ${to} -t 'sensors/#' -v &\nmosquitto_pub ${to} -q 1 -t sensors/kitchen -m 21.5`;
    },
  },
  {
    title: "REST, with curl",
    listener: "http",
    code: ({ user, namespace }) => {
      const curl = `curl${user && ` -u ${user}`}${namespace && ` -H Crossdock-Namespace:${namespace}`}`;
      return `B=${new URL("v1", document.baseURI)}\n${curl} $B/queues/jobs/messages -d hello\n${curl} -X POST "$B/queues/jobs/receive?ack=auto"`;
    },
  },
  {
    title: "Kafka, with kcat",
    listener: "kafka",
    code: ({ host, port, tls, login: user }) => {
      const security = [user && "SASL", tls ? "SSL" : "PLAINTEXT"].filter(Boolean).join("_");
      const login = user && ` -X sasl.mechanism=PLAIN -X sasl.username=${user} -X sasl.password=PASSWORD`;
      const to = `-b ${host}:${port}${user || tls ? ` -X security.protocol=${security}` : ""}${login}`;
      return `echo hello | kcat ${to} -P -t greetings\nkcat ${to} -C -t greetings -o beginning -e`;
    },
  },
  {
    title: "JMS, with ActiveMQ's client",
    listener: "openwire",
    code: ({ host, port, tls, login: user }) => `var factory = new ActiveMQConnectionFactory(
    "${tls ? "ssl" : "tcp"}://${host}:${port}");
try (var jms = factory.createContext(${user && `"${user}", password`})) {
    var jobs = jms.createQueue("jobs");
    jms.createProducer().send(jobs, "hello");
}`,
  },
  {
    title: "AMQP 1.0, with rhea for Node.js",
    listener: "amqp",
    code: ({ host, port, tls, user, namespace }) => `const connection = require("rhea").connect({
  host: "${host}", port: ${port},${tls ? ' transport: "tls",' : ""}${user && ` username: "${user}", password,`}${namespace && ` hostname: "vhost:${namespace}",`}
});
const jobs = connection.open_sender("jobs");
jobs.once("sendable", () => jobs.send({ body: "hello" }));
jobs.once("accepted", () => connection.close());`,
  },
  {
    title: "AMQP 0-9-1, with pika for Python",
    listener: "amqp",
    code: ({ host, port, tls, user, namespace }) => `import pika
url = pika.URLParameters("amqp${tls ? "s" : ""}://${user && `${user}:PASSWORD@`}${host}:${port}${namespace && `/${namespace}`}")
channel = pika.BlockingConnection(url).channel()
channel.confirm_delivery()
channel.basic_publish("amq.topic", "sensors.kitchen", b"21.5")`,
  },
];

export class Connect extends Screen {
  #snippets = h("div", { class: "columns wide" });

  build() {
    return {
      title: "Connect a client",
      content: [
        faint("Stock clients work unchanged, and what one sends any other can read. The ports are those of this node."),
        this.#snippets,
      ],
    };
  }

  async load() {
    /** @type {[{listeners: Record<string, string>}, Self]} */
    const [{ listeners }, self] = await Promise.all([get("/listeners"), get("/self")]);
    // A snippet is pasted into a shell, so an odd name stays out of it.
    const user = self.loginsRequired ? self.user.replace(/^.*[^\w.@-].*$/s, "USER") : "";
    const namespace = self.namespace === "default" && self.namespaces.length < 2 ? "" : self.namespace;
    const login = namespace ? `${namespace}:${user || "app"}` : user;
    update(
      this.#snippets,
      SNIPPETS.map(({ title, listener, code }) => {
        const tls = `${listener}-tls` in listeners && (location.protocol === "https:" || !(listener in listeners));
        const port = listeners[tls ? `${listener}-tls` : listener]?.split(":").at(-1);
        if (!port) return card(title, faint(`The ${listener} listener is turned off.`));
        const text = code({ host: location.hostname, port, tls, user, namespace, login });
        return card(title, h("pre", { tabindex: 0 }, text), [
          protocol(listener === "http" ? "rest" : listener),
          window.isSecureContext &&
            button("Copy", () => navigator.clipboard.writeText(text).then(() => toast("Copied."))),
        ]);
      }),
    );
  }
}
