import { get, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { ago, count } from "../format.js";
import { create } from "../parts/actions.js";
import { ask, confirm, field, sideBySide } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { addressLink, badge, button, card, empty, faint, slot, table } from "../parts/widgets.js";

/** @import { Job } from "../types.js" */
/** @import { Content } from "../dom.js" */

const FIELDS = {
  bridge: () => [
    field("Other broker", "url", {
      required: true,
      placeholder: "mqtt://example.com:1883",
      hint: "Its scheme picks the protocol: amqp, mqtt, kafka or jms.",
    }),
    field("Direction", "direction", { options: ["out", "in"], hint: "out sends there, and in fetches from there." }),
    sideBySide(
      field("Address here", "local", { required: true, placeholder: "topic://sensors/#" }),
      field("Address there", "remote", { required: true, placeholder: "site1/#" }),
    ),
    sideBySide(field("User there", "user"), field("Password", "password", { type: "password" })),
  ],
  webhook: () => [
    field("Queue", "queue", { required: true, hint: "Each of its messages is posted, and settled by the answer." }),
    field("URL", "url", { required: true, placeholder: "https://example.com/hook" }),
    field("Secret", "secret", { type: "password", hint: "If given, it signs each request." }),
  ],
};

/** @param {Job} job */
function state({ status }) {
  const name = String(status.state ?? "unknown");
  return [
    badge(name === "running" ? "good" : name === "idle" ? "plain" : "warn", name),
    status.lastError && h("p", { class: "faint" }, `${ago(String(status.lastErrorAt))}: ${status.lastError}`),
  ];
}

/** @param {Job} job */
function tally({ status }) {
  return faint(
    Object.entries(status)
      .flatMap(([name, value]) => (typeof value === "number" && name !== "node" ? `${name} ${count(value)}` : []))
      .join(", "),
  );
}

/** Bridges and webhooks. */
export class Jobs extends Screen {
  #lists = slot();

  build() {
    return { title: "Bridges and webhooks", content: this.#lists };
  }

  async load() {
    /** @type {[{bridges: Job[]}, {webhooks: Job[]}]} */
    const [{ bridges }, { webhooks }] = await Promise.all([get("/bridges"), get("/webhooks")]);
    update(
      this.#lists,
      this.#list(
        "bridge",
        "Bridges",
        bridges,
        (job) => [addressLink(job.local), job.direction === "in" ? " ← " : " → ", `${job.remote} `, faint(job.url)],
        "A bridge carries messages to or from another broker.",
      ),
      this.#list(
        "webhook",
        "Webhooks",
        webhooks,
        (job) => [addressLink(`queue://${job.queue}`), ` → ${job.url}`],
        "A webhook posts each message of a queue to a URL.",
      ),
    );
  }

  /** @param {keyof FIELDS} kind @param {string} title @param {Job[]} jobs @param {(job: Job) => Content} way @param {string} purpose */
  #list(kind, title, jobs, way, purpose) {
    return card(
      title,
      table(
        jobs,
        {
          Name: (job) => job.name,
          Way: way,
          State: state,
          Figures: tally,
          _Actions: (job) => button("Delete", () => this.#delete(kind, job.name), { class: "danger" }),
        },
        empty(`There are no ${kind}s.`, `${purpose} Make one with New ${kind}.`),
      ),
      button(`New ${kind}`, () => this.#create(kind)),
    );
  }

  /** @param {keyof FIELDS} kind */
  async #create(kind) {
    await ask(
      `New ${kind}`,
      [field("Name", "name", { required: true }), FIELDS[kind]()],
      "Create",
      async ({ name, ...fields }) => {
        await create(url`/${kind}s/${name}`, Object.fromEntries(Object.entries(fields).filter(([, value]) => value)));
        return `Created the ${kind} ${name}.`;
      },
    );
    await this.refresh();
  }

  /** @param {keyof FIELDS} kind @param {string} name */
  async #delete(kind, name) {
    const consequence =
      kind === "bridge"
        ? "It stops, and what it holds for the other broker is dropped."
        : "It stops. Its queue and the messages in it stay.";
    await confirm(`Delete the ${kind} ${name}?`, consequence, "Delete", () =>
      send("DELETE", url`/${kind}s/${name}`).then(() => `Deleted the ${kind} ${name}.`),
    );
    await this.refresh();
  }
}
