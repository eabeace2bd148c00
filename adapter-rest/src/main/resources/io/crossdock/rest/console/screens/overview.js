import { get } from "../api.js";
import { h, update } from "../dom.js";
import { ago, rate, spelt, sum } from "../format.js";
import { FlowMap } from "../parts/flow-map.js";
import { DEPTHS, Past } from "../parts/history.js";
import { Screen } from "../parts/screen.js";
import {
  card,
  client,
  empty,
  faint,
  figures,
  flowsNote,
  href,
  Pager,
  protocol,
  slot,
  table,
} from "../parts/widgets.js";

/** @import { Flow, Overview, Unmatched } from "../types.js" */

const UNMATCHED_PAGE = 10;

/** The broker names no more of each than this. */
const MAX_UNMATCHED = 100;
const MAX_DEEPEST = 10;

export class Dashboard extends Screen {
  /** @type {Overview | undefined} */
  #before;
  #figures = slot();
  #past = new Past({
    "Messages in, per second": ["received"],
    "Messages out, per second": ["delivered"],
    "Messages in queues": DEPTHS,
  });
  /** @type {Unmatched[]} */
  #unmatched = [];
  #pager = new Pager(() => this.#showUnmatched());
  #misses = slot();
  #map = new FlowMap();
  #idle = slot();
  #legend = h("span", { class: "row" });
  #deepest = slot();

  build() {
    return {
      title: "Overview",
      content: [
        this.#figures,
        this.#past.element,
        card("Flow", [this.#map, this.#idle], this.#legend),
        this.#deepest,
        this.#misses,
      ],
    };
  }

  async load() {
    /** @type {[Overview, {flows: Flow[]}, {unmatched: Unmatched[]}, void]} */
    const [now, { flows }, { unmatched }] = await Promise.all([
      get("/overview"),
      get("/flows"),
      get("/unmatched"),
      this.#past.load(),
    ]);
    if (this.signal.aborted) return;
    this.#showFigures(now);
    this.#map.show(flows);
    update(this.#legend, [...new Set(flows.map((flow) => flow.protocol))].sort().map(protocol));
    update(
      this.#idle,
      flowsNote(flows),
      !flows.length &&
        empty(
          "No message has passed since this page opened.",
          h("a", { href: href("connect") }, "Connect a client"),
          ", or run ",
          h("code", {}, "./crossdock demo"),
          ".",
        ),
    );
    update(
      this.#deepest,
      card(
        "Deepest queues",
        table(
          now.deepest,
          {
            Queue: ({ name }) => h("a", { href: href("queue", { name }) }, spelt(name)),
            "#Ready": (queue) => queue.ready,
            "#In flight": (queue) => queue.inFlight,
            "#Delayed": (queue) => queue.delayed,
            "#Consumers": (queue) => queue.consumers,
          },
          empty("No message is waiting.", "A queue that falls behind will show here."),
        ),
        now.deepest.length === MAX_DEEPEST &&
          h("a", { href: href("queues") }, `These are the first ${MAX_DEEPEST}. See all queues`),
      ),
    );
    // The list is in order of time, so it would change under the pointer or between its pages.
    const fresh = new Map(unmatched.map((each) => [each.address, each]));
    const holdStill = this.#pager.after || this.#misses.querySelector("tbody:hover");
    this.#unmatched = holdStill ? this.#unmatched.map((old) => fresh.get(old.address) ?? old) : unmatched;
    this.#showUnmatched();
  }

  #showUnmatched() {
    const all = this.#unmatched;
    const first = Number(this.#pager.after ?? 0);
    const end = first + UNMATCHED_PAGE;
    const list = table(
      all.slice(first, end),
      {
        Address: (each) => spelt(each.address),
        "Last sent by": (each) => client(each.client),
        User: (each) => each.client.user,
        "#Messages": (each) => each.count,
        "#Last": (each) => ago(each.lastAt),
        _Explain: ({ address }) => h("a", { class: "button", href: href("explain", { address }) }, "Explain"),
      },
      empty("Every message has matched something.", "A topic that nothing subscribes to will show here."),
    );
    const tally =
      all.length === MAX_UNMATCHED
        ? `The latest ${MAX_UNMATCHED}; the broker keeps no more`
        : all.length > UNMATCHED_PAGE && all.length;
    update(
      this.#misses,
      card(
        "Matched nothing",
        [h("div", {}, list), this.#pager.controls(end < all.length ? String(end) : undefined)],
        faint(tally),
      ),
    );
  }

  /** @param {Overview} now */
  #showFigures(now) {
    const before = this.#before;
    this.#before = now;
    const rateOf = (/** @type {"received" | "delivered"} */ figure) => {
      if (!before) return rate(this.#past.latest(figure));
      const total = (/** @type {Overview} */ { protocols }) => sum(protocols, (each) => each[figure]);
      // A count falls when a node leaves.
      return rate(
        (1000 * Math.max(0, total(now) - total(before))) / Math.max(100, Date.parse(now.at) - Date.parse(before.at)),
      );
    };
    update(
      this.#figures,
      figures({
        In: rateOf("received"),
        Out: rateOf("delivered"),
        Waiting: now.queued.ready,
        Unmatched: sum(now.protocols, (each) => each.unmatched),
        Connections: sum(now.protocols, (each) => each.connections),
        Queues: now.queues,
        Logs: now.logs,
        Nodes: now.nodes,
      }),
    );
  }
}
