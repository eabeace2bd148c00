import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { minute } from "../format.js";
import { Chart } from "./chart.js";
import { button, faint, row, toneOf } from "./widgets.js";

/** @import { History } from "../types.js" */

const SPANS = { "15 min": "15m", "1 hour": "1h", "6 hours": "6h", "1 day": "1d" };
const SHORTEST_STEPS = 12;
/** @type {Record<string, string>} */
const TONES = { received: "accent", delivered: "good", ready: "accent", "in-flight": "good", delayed: "warn" };
/** @type {Record<string, string>} */
const LABELS = { received: "in", delivered: "out", "in-flight": "in flight" };

export const DEPTHS = ["ready", "in-flight", "delayed"];

/** The reader's choice holds on every screen. */
let span = "1h";

/** Charts of what the broker has recorded, which goes back before the page was opened. */
export class Past {
  #controls = h("span", { class: "row" });
  #note = faint();
  /** @type {History | undefined} */
  #history;
  #askedMillis = 0;

  /** @param {Record<string, string[]>} figures of each chart, by its title @param {string} [queue] */
  constructor(figures, queue) {
    this.queue = queue;
    this.charts = Object.entries(figures).map(([title, shown]) => ({ title, shown, chart: new Chart() }));
    const panels = this.charts.map(({ title, chart }) =>
      h("section", { "aria-label": title }, h("h3", {}, title), chart),
    );
    this.element = h(
      "section",
      { class: "card", "aria-label": "History" },
      row(h("h2", {}, "History"), this.#note, this.#controls),
      h("div", { class: "charts" }, panels),
    );
  }

  /** The latest rate or depth, over all protocols. @param {string} figure */
  latest(figure) {
    const lines = this.#history?.series.filter((line) => line.figure === figure) ?? [];
    return lines.reduce((total, line) => total + (line.values.at(-1) ?? 0), 0);
  }

  /** It asks only as often as the broker has something new. @param {boolean} [now] */
  async load(now) {
    const asked = span;
    if (now || !this.#history?.series.length || Date.now() - this.#askedMillis > this.#history.stepMillis / 3) {
      const history = await get(`/history${query({ span, queue: this.queue })}`);
      if (asked !== span) return;
      [this.#history, this.#askedMillis] = [history, Date.now()];
    }
    if (this.#history && this.element.isConnected) this.#draw(this.#history);
  }

  /** @param {History} history */
  #draw({ stepMillis, lastAt, completeAt, series }) {
    const choose = (/** @type {string} */ chosen) => () => {
      span = chosen;
      return this.load(true);
    };
    update(
      this.#controls,
      Object.entries(SPANS).map(([label, value]) =>
        button(label, choose(value), { class: "small", "aria-pressed": String(value === span) }),
      ),
    );
    const [last, complete] = [Date.parse(lastAt), Date.parse(completeAt)];
    const steps = series[0]?.values.length ?? SHORTEST_STEPS;
    const times = Array.from({ length: steps }, (_, index) => last - (steps - 1 - index) * stepMillis);
    // Where nothing was recorded the line has a gap, since zero would say that nothing happened.
    const known = times.map((time, index) => time >= complete || series.some((line) => line.values[index] > 0));
    const first = Math.max(0, Math.min(known.indexOf(true) < 0 ? steps : known.indexOf(true), steps - SHORTEST_STEPS));
    const partial = known.some((isKnown, index) => isKnown && times[index] < complete);
    update(
      this.#note,
      complete > last && this.queue && !series.length
        ? "Nothing is recorded for it yet. Only the busiest queues have a history."
        : complete > times[0] &&
            (partial
              ? `Before ${minute(completeAt)} a node's share is missing`
              : `Recorded since ${minute(completeAt)}`),
    );
    for (const { shown, chart } of this.charts) {
      const lines = shown.flatMap((figure) => {
        const found = series.filter((line) => line.figure === figure);
        return found.length || shown.length === 1 ? found : [{ figure, protocol: "", values: [] }];
      });
      chart.show(
        times.slice(first).map((time) => time / 1000),
        lines.map(({ figure, protocol, values }) => ({
          label: protocol || (LABELS[figure] ?? figure),
          tone: protocol ? toneOf(protocol) : TONES[figure],
          values: known.map((isKnown, index) => (isKnown ? (values[index] ?? 0) : null)).slice(first),
        })),
      );
    }
  }
}
