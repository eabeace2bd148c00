import { get } from "../api.js";
import { h, update } from "../dom.js";
import { field, sideBySide, valuesOf } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { button, card, faint, protocol, toast } from "../parts/widgets.js";
import { self } from "../user.js";

/**
 * @typedef {{host: string, port: string, tls: boolean, user: string, namespace: string, login: string, topic: string,
 *   queue: string, log: string}} Door
 * The user is empty while logins are off, and the namespace while there is only default. The login has both.
 */

const NAMES = { topic: "sensors/kitchen", queue: "jobs", log: "greetings" };

/** A snippet is pasted into a shell or a program, so a name that would need quoting stays out of it. */
const PLAIN = /^\w[\w./@-]*$/;

/** @type {{title: string, listener: string, code: (door: Door) => string}[]} */
const SNIPPETS = [
  {
    title: "MQTT, with Mosquitto's tools",
    listener: "mqtt",
    // The message is retained, so the subscriber gets it however late it starts.
    code: ({ host, port, tls, login: user, topic }) => {
      const to = `-h ${host} -p ${port}${tls ? " --cafile ca.pem" : ""}${user && ` -u ${user} -P "$PASSWORD"`}`;
      return `mosquitto_pub ${to} -t ${topic} -q 1 -r -m 21.5\n\nmosquitto_sub ${to} -t ${topic} -v -C 1`;
    },
  },
  {
    title: "REST, with curl",
    listener: "http",
    code: ({ user, namespace, queue }) => {
      const curl = `curl${user && ` -u "${user}:$PASSWORD"`}${namespace && ` -H Crossdock-Namespace:${namespace}`}`;
      const base = `B=${new URL(`v1/queues/${encodeURIComponent(queue)}`, document.baseURI)}`;
      return `${base}\n${curl} $B/messages -d hello\n${curl} -X POST "$B/receive?ack=auto&wait=5s"`;
    },
  },
  {
    title: "Kafka, with kcat",
    listener: "kafka",
    code: ({ host, port, tls, login: user, log }) => {
      const security = [user && "SASL", tls ? "SSL" : "PLAINTEXT"].filter(Boolean).join("_");
      const login = user && ` -X sasl.mechanism=PLAIN -X sasl.username=${user} -X sasl.password="$PASSWORD"`;
      const to = `-b ${host}:${port}${user || tls ? ` -X security.protocol=${security}` : ""}${login}`;
      return `echo hello | kcat ${to} -P -t ${log}\n\nkcat ${to} -C -t ${log} -o beginning -e`;
    },
  },
  {
    title: "JMS, with ActiveMQ's client",
    listener: "openwire",
    code: ({ host, port, tls, login: user, queue }) => `import org.apache.activemq.ActiveMQConnectionFactory;

class Hello {
  public static void main(String[] args) {
    var factory = new ActiveMQConnectionFactory(${user && `\n        "${user}", System.getenv("PASSWORD"),`}
        "${tls ? "ssl" : "tcp"}://${host}:${port}");
    try (var jms = factory.createContext()) {
      var queue = jms.createQueue("${queue}");
      jms.createProducer().send(queue, "hello");
    }
  }
}`,
  },
  {
    title: "AMQP 1.0, with rhea for Node.js",
    listener: "amqp",
    code: ({ host, port, tls, user, namespace, queue }) => `const connection = require("rhea").connect({
  host: "${host}", port: ${port},${tls ? ' transport: "tls",' : ""}${user && `\n  username: "${user}", password: process.env.PASSWORD,`}${namespace && `\n  hostname: "vhost:${namespace}",`}
});
const out = connection.open_sender("${queue}");
out.once("sendable", () => out.send({ body: "hello" }));
out.once("accepted", () => connection.close());`,
  },
  {
    title: "AMQP 0-9-1, with pika for Python",
    listener: "amqp",
    code: ({ host, port, tls, user, namespace, topic }) => `import ${user && "os, "}pika
url = pika.URLParameters("amqp${tls ? "s" : ""}://${host}:${port}${namespace && `/${namespace}`}")${user && `\nurl.credentials = pika.PlainCredentials(\n    "${user}", os.environ["PASSWORD"])`}
channel = pika.BlockingConnection(url).channel()
channel.confirm_delivery()
channel.basic_publish("amq.topic", "${topic.replace(/[./]/g, (sign) => (sign === "/" ? "." : "/"))}", b"21.5")`,
  },
];

export class Connect extends Screen {
  #snippets = h("div", { class: "columns wide" });
  #names = h(
    "form",
    { oninput: () => this.refresh(), onsubmit: () => false },
    sideBySide(
      field("Topic", "topic", { placeholder: NAMES.topic }),
      field("Queue", "queue", { placeholder: NAMES.queue }),
      field("Log", "log", { placeholder: NAMES.log }),
    ),
  );

  build() {
    const password = [
      "First set the variable with ",
      h("code", {}, "export PASSWORD=..."),
      ", and use names that your roles allow.",
    ];
    const intro = h(
      "p",
      { class: "faint" },
      "Stock clients work unchanged, and what one sends any other can read. The ports are those of this node. ",
      self.loginsRequired && password,
    );
    return { title: "Connect a client", content: [card("", [intro, this.#names]), this.#snippets] };
  }

  async load() {
    /** @type {{listeners: Record<string, string>}} */
    const { listeners } = await get("/listeners");
    const names = {
      ...NAMES,
      ...Object.fromEntries(Object.entries(valuesOf(this.#names)).filter(([, name]) => PLAIN.test(name))),
    };
    const user = self.loginsRequired ? (PLAIN.test(self.user) ? self.user : "USER") : "";
    const namespace = self.namespace === "default" && self.namespaces.length < 2 ? "" : self.namespace;
    const login = namespace ? `${namespace}:${user || "app"}` : user;
    update(
      this.#snippets,
      SNIPPETS.map(({ title, listener, code }) => {
        const tls = `${listener}-tls` in listeners && (location.protocol === "https:" || !(listener in listeners));
        const port = listeners[tls ? `${listener}-tls` : listener]?.split(":").at(-1);
        if (!port) return card(title, faint(`The ${listener} listener is turned off.`));
        const text = code({ host: location.hostname, port, tls, user, namespace, login, ...names });
        return card(title, h("pre", { tabindex: 0 }, text), [
          protocol(listener === "http" ? "rest" : listener),
          window.isSecureContext &&
            button("Copy", () => navigator.clipboard.writeText(text).then(() => toast("Copied."))),
        ]);
      }),
    );
  }
}
