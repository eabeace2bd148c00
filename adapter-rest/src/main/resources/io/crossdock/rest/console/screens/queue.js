import { get, send, unless, url } from "../api.js";
import { h, update } from "../dom.js";
import { age, count, rate, size, some, spelt } from "../format.js";
import { definitionCard, deleteDestination, disconnectButton, tryLinks } from "../parts/actions.js";
import { confirm } from "../parts/forms.js";
import { DEPTHS, Past } from "../parts/history.js";
import { QueueBrowser } from "../parts/queue-browser.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, client, empty, faint, figures, href, notice, slot, table } from "../parts/widgets.js";
import { may, rightsTo } from "../user.js";

/** @import { Queue, QueueReport, Right } from "../types.js" */

export class QueueDetail extends Screen {
  #name = this.parameters.get("name") ?? "";
  #path = url`/queues/${this.#name}`;
  #actions = h("span", { class: "row" });
  #status = slot();
  #messages = slot();
  #readers = slot();
  #settings = slot();
  #past = new Past({ "Messages per second": ["received", "delivered"], "Messages in it": DEPTHS }, this.#name);
  /** @type {QueueBrowser | undefined} */
  #browser;

  build() {
    // The broker keeps no past for the queues that it makes for clients, of which there may be millions.
    this.#past.element.hidden = this.#name.startsWith("$");
    return {
      title: `queue://${spelt(this.#name)}`,
      actions: this.#actions,
      content: [this.#status, this.#messages, this.#readers, this.#past.element, this.#settings],
    };
  }

  async load() {
    const address = `queue://${this.#name}`;
    /** @type {[Queue, Set<Right>, QueueReport | false]} */
    const [queue, rights, report] = await Promise.all([
      get(this.#path),
      rightsTo(address),
      may("monitor") && get(`${this.#path}/consumers`),
    ]);
    const { status } = queue;
    const manages = rights.has("manage");
    const pause = () => send("POST", `${this.#path}/${queue.paused ? "resume" : "pause"}`).then(() => this.refresh());
    const remove = () => deleteDestination("queue", this.#name, (now) => some(now.status.messages, "message"));
    update(
      this.#actions,
      tryLinks(address, rights.has("send")),
      manages && button(queue.paused ? "Resume" : "Pause", pause),
      rights.has("purge") && button("Purge", () => this.#purge(status.ready + status.delayed), { class: "danger" }),
      manages && button("Delete queue", remove, { class: "danger" }),
    );
    update(
      this.#status,
      figures({
        Ready: status.ready,
        "In flight": status.inFlight,
        Delayed: status.delayed,
        In: rate(status.arrivalRate),
        Out: rate(status.deliveryRate),
        Oldest: status.messages ? age(status.oldestAgeMillis) : "–",
        Size: size(status.sizeBytes),
        "Dead-lettered": status.deadLettered,
        Expired: status.expired,
        Dropped: status.dropped,
      }),
      report &&
        report.findings.length > 0 &&
        notice(
          "warn",
          h("strong", {}, "What holds it up"),
          report.findings.map((finding) => h("p", {}, finding)),
        ),
    );
    this.#showMessages(rights, status.messages);
    update(this.#readers, report && card("Consumers", this.#consumers(report)));
    update(
      this.#settings,
      definitionCard("queue", queue, manages, () => this.refresh()),
    );
    if (!this.#past.element.hidden)
      await this.#past
        .load()
        .catch(unless(404, null))
        .then((loaded) => (this.#past.element.hidden = loaded === null));
  }

  /** @param {Set<Right>} rights @param {number} total */
  #showMessages(rights, total) {
    if (!rights.has("receive")) {
      this.#browser = undefined;
      this.#messages.replaceChildren(
        card("Messages", faint("Reading them needs the right to receive from this queue.")),
      );
    } else if (this.#browser?.mayManage !== rights.has("manage")) {
      this.#browser = new QueueBrowser(this.#path, rights.has("manage"), () => this.refresh());
      this.#messages.replaceChildren(this.#browser);
    }
    if (this.#browser) this.#browser.total = total;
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
      report.omittedConsumers > 0 && faint(`These hold most. There are ${count(report.omittedConsumers)} more.`),
    ];
  }

  /** @param {number} waiting */
  async #purge(waiting) {
    await confirm(
      `Purge queue://${this.#name}?`,
      `This deletes every waiting message for good, whatever the filter shows. There are now ${count(waiting)}. Those in flight stay.`,
      "Purge",
      async () => `Purged ${some((await send("DELETE", `${this.#path}/messages`)).purged, "message")}.`,
    );
    this.#browser?.reload();
    await this.refresh();
  }
}
