import { get } from "../api.js";
import { h, update } from "../dom.js";
import { ago, rate, sum } from "../format.js";
import { Chart } from "../parts/chart.js";
import { FlowMap } from "../parts/flow-map.js";
import { Screen } from "../parts/screen.js";
import { card, empty, figures, href, protocol, slot, table, toneOf } from "../parts/widgets.js";

/** @import { Flow, Overview, Unmatched } from "../types.js" */

const KEPT_SECONDS = 300;
const MAX_UNMATCHED = 8;

/** It outlasts the screen, so that the charts go on when the reader comes back. @type {Overview[]} */
let history = [];

/** Another user or namespace starts with empty charts. */
export function forgetCharts() {
  history = [];
}

/** @param {Overview} sample */
const secondOf = (sample) => Date.parse(sample.at) / 1000;

/** A rate for each sample but the first. @param {"received" | "delivered"} figure */
function ratesByProtocol(figure) {
  const total = (/** @type {Overview} */ sample, /** @type {string} */ name) =>
    sample.protocols.find((each) => each.name === name)?.[figure] ?? 0;
  return (history.at(-1)?.protocols ?? [])
    .filter((each) => each[figure] > 0)
    .map(({ name }) => ({
      label: name,
      tone: toneOf(name),
      // A count falls when a node leaves.
      values: history
        .slice(1)
        .map(
          (sample, index) =>
            Math.max(0, total(sample, name) - total(history[index], name)) /
            Math.max(0.1, secondOf(sample) - secondOf(history[index])),
        ),
    }));
}

export class Dashboard extends Screen {
  #figures = slot();
  #in = new Chart();
  #out = new Chart();
  #queued = new Chart();
  #map = new FlowMap();
  #idle = slot();
  #legend = h("span", { class: "row" });
  #lists = h("div", { class: "columns wide" });

  build() {
    window.addEventListener("theme-changed", () => this.refresh(), { signal: this.signal });
    return {
      title: "Overview",
      content: [
        this.#figures,
        h(
          "div",
          { class: "columns" },
          card("Messages in, per second", this.#in),
          card("Messages out, per second", this.#out),
          card("Messages in queues", this.#queued),
        ),
        card("Flow", [this.#map, this.#idle], this.#legend),
        this.#lists,
      ],
    };
  }

  async load() {
    /** @type {[Overview, {flows: Flow[]}, {unmatched: Unmatched[]}]} */
    const [now, { flows }, { unmatched }] = await Promise.all([get("/overview"), get("/flows"), get("/unmatched")]);
    if (this.signal.aborted) return;
    history = [...history.filter((sample) => secondOf(sample) > secondOf(now) - KEPT_SECONDS), now];
    this.#showRates(now);
    this.#map.show(flows);
    update(this.#legend, [...new Set(flows.map((flow) => flow.protocol))].sort().map(protocol));
    update(
      this.#idle,
      !flows.length &&
        empty(
          "No message has passed since this page opened.",
          h("a", { href: href("publish") }, "Publish one"),
          ", ",
          h("a", { href: href("connect") }, "connect a client"),
          ", or run ",
          h("code", {}, "./crossdock demo"),
          ".",
        ),
    );
    update(
      this.#lists,
      card(
        "Deepest queues",
        table(
          now.deepest,
          {
            Queue: ({ name }) => h("a", { href: href("queue", { name }) }, name),
            "#Ready": (queue) => queue.ready,
            "#In flight": (queue) => queue.inFlight,
            "#Delayed": (queue) => queue.delayed,
            "#Consumers": (queue) => queue.consumers,
          },
          empty("No message is waiting.", "A queue that falls behind will show here."),
        ),
      ),
      card(
        "Matched nothing",
        table(
          unmatched.slice(0, MAX_UNMATCHED),
          {
            Address: (each) => each.address,
            "#Messages": (each) => each.count,
            "#Last": (each) => ago(each.lastAt),
            _Explain: ({ address }) => h("a", { class: "button", href: href("explain", { address }) }, "Explain"),
          },
          empty("Every message has matched something.", "A topic that nothing subscribes to will show here."),
        ),
      ),
    );
  }

  /** @param {Overview} now */
  #showRates(now) {
    const seconds = history.map(secondOf);
    const [received, delivered] = [ratesByProtocol("received"), ratesByProtocol("delivered")];
    const latest = (/** @type {typeof received} */ all) =>
      history.length > 1 ? rate(sum(all, (each) => each.values.at(-1) ?? 0)) : "…";
    update(
      this.#figures,
      figures({
        In: latest(received),
        Out: latest(delivered),
        Waiting: now.queued.ready,
        Unmatched: sum(now.protocols, (each) => each.unmatched),
        Connections: sum(now.protocols, (each) => each.connections),
        Queues: now.queues,
        Logs: now.logs,
        Nodes: now.nodes,
      }),
    );
    this.#in.show(seconds.slice(1), received);
    this.#out.show(seconds.slice(1), delivered);
    this.#queued.show(seconds, [
      { label: "ready", tone: "accent", values: history.map((sample) => sample.queued.ready) },
      { label: "in flight", tone: "good", values: history.map((sample) => sample.queued.inFlight) },
      { label: "delayed", tone: "warn", values: history.map((sample) => sample.queued.delayed) },
    ]);
  }
}
