import { get, send, unless, url } from "../api.js";
import { h, update } from "../dom.js";
import { age, assignments, some, size, topics } from "../format.js";
import { deleteDestination, disconnectButton } from "../parts/actions.js";
import { ask, confirm, field } from "../parts/forms.js";
import { QueueBrowser } from "../parts/queue-browser.js";
import { queueRates } from "../parts/rates.js";
import { Screen } from "../parts/screen.js";
import {
  badge,
  button,
  card,
  client,
  empty,
  faint,
  figures,
  href,
  notice,
  pairs,
  slot,
  table,
} from "../parts/widgets.js";

/** @import { Queue, QueueReport } from "../types.js" */

export class QueueDetail extends Screen {
  #name = this.parameters.get("name") ?? "";
  #path = url`/queues/${this.#name}`;
  #actions = h("span", { class: "row" });
  #status = slot();
  #settings = slot();

  build() {
    return {
      title: `queue://${this.#name}`,
      actions: this.#actions,
      content: [this.#status, new QueueBrowser(this.#path, () => this.refresh()), this.#settings],
    };
  }

  async load() {
    /** @type {[Queue, QueueReport | null, Awaited<ReturnType<typeof queueRates>>]} */
    const [queue, report, rates] = await Promise.all([
      get(this.#path),
      get(`${this.#path}/consumers`).catch(unless(403, null)),
      queueRates(),
    ]);
    const { status } = queue;
    update(
      this.#actions,
      h("a", { class: "button", href: href("publish", { address: `queue://${this.#name}` }) }, "Publish"),
      h("a", { class: "button", href: href("trace", { filter: `queue://${this.#name}` }) }, "Trace"),
      button(queue.paused ? "Resume" : "Pause", () =>
        send("POST", `${this.#path}/${queue.paused ? "resume" : "pause"}`).then(() => this.refresh()),
      ),
      button("Purge", () => this.#purge(status.ready + status.delayed), { class: "danger" }),
      button("Delete queue", () => deleteDestination("queue", this.#name, some(status.messages, "message")), {
        class: "danger",
      }),
    );
    update(
      this.#status,
      figures({
        Ready: status.ready,
        "In flight": status.inFlight,
        Delayed: status.delayed,
        In: rates.into(this.#name),
        Out: rates.outOf(this.#name),
        Oldest: status.messages ? age(status.oldestAgeMillis) : "–",
        Size: size(status.sizeBytes),
        "Dead-lettered": status.deadLettered,
        Expired: status.expired,
        Dropped: status.dropped,
      }),
      h(
        "div",
        { class: "stack" },
        Boolean(report?.findings.length) &&
          notice(
            "warn",
            h("strong", {}, "What holds it up"),
            report?.findings.map((finding) => h("p", {}, finding)),
          ),
      ),
      report && card("Consumers", this.#consumers(report)),
    );
    const settings = Object.entries(queue).filter(([name, value]) => name !== "name" && typeof value !== "object");
    update(
      this.#settings,
      card(
        "Definition",
        [
          h(
            "p",
            {},
            queue.topics.length
              ? ["It subscribes to ", h("code", {}, topics(queue.topics))]
              : "It takes only what is sent to it by name.",
          ),
          h("details", {}, h("summary", {}, "All settings"), pairs(settings)),
        ],
        button("Change settings", () => this.#configure()),
      ),
    );
  }

  /** @param {QueueReport} report */
  #consumers(report) {
    return [
      h(
        "div",
        {},
        table(
          report.consumers,
          {
            Client: (each) => client(each.client),
            State: ({ state }) =>
              badge(
                state === "ready" ? "good" : state === "standby" || state === "detached" ? "plain" : "warn",
                state.replace("-", " "),
              ),
            "#Credit": (each) => each.credit,
            "#Unsettled": (each) => each.unsettled,
            "#Oldest unsettled": ({ oldestUnsettled: oldest }) =>
              oldest ? h("span", { title: `id ${oldest.id}` }, age(oldest.ageMillis)) : faint("–"),
            Selector: (each) => h("code", {}, each.selector),
            "Held keys": (each) =>
              h(
                "code",
                {},
                each.heldKeys.map(({ key, waiting }) => (waiting ? `${key} (${waiting} behind)` : key)).join(", "),
              ),
            _Actions: (each) => disconnectButton(each.client, () => this.refresh()),
          },
          empty(
            "Nobody reads this queue now.",
            h("a", { href: href("connect") }, "Connect a client"),
            " to work it off.",
          ),
        ),
      ),
      report.omittedConsumers > 0 && faint(`and ${report.omittedConsumers} more`),
    ];
  }

  /** @param {number} waiting */
  async #purge(waiting) {
    await confirm(
      `Purge queue://${this.#name}?`,
      `This deletes ${some(waiting, "waiting message")} for good. Those in flight stay.`,
      "Purge",
      async () => `Purged ${some((await send("DELETE", `${this.#path}/messages`)).purged, "message")}.`,
    );
    this.querySelector("cd-queue-browser")?.dispatchEvent(new Event("stale"));
    await this.refresh();
  }

  async #configure() {
    await ask(
      "Change settings",
      field("Settings", "settings", {
        rows: 3,
        required: true,
        placeholder: "retryDelay=5s",
        hint: "One name=value on each line. The others stay as they are.",
      }),
      "Save",
      ({ settings }) => send("PATCH", this.#path, assignments(settings)).then(() => "Saved."),
    );
    await this.refresh();
  }
}
