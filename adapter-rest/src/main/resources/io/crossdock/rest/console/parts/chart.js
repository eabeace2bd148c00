import { h } from "../dom.js";
import { short } from "../format.js";

/** @typedef {{label: string, tone: string, values: (number | null)[]}} Series */

const HEIGHT = 130;
const SHORTEST_SECONDS = 30;

/** Lines over time. */
export class Chart extends HTMLElement {
  /** @type {uPlot | null} */
  #plot = null;
  #shape = "";
  /** @type {[number[], Series[]]} */
  #data = [[], []];
  #repaint = () => this.show(...this.#data);
  #resize = new ResizeObserver(() => this.#plot?.setSize({ width: this.clientWidth, height: HEIGHT }));

  connectedCallback() {
    this.#resize.observe(this);
    window.addEventListener("theme-changed", this.#repaint);
  }

  disconnectedCallback() {
    this.#resize.disconnect();
    window.removeEventListener("theme-changed", this.#repaint);
    this.#plot?.destroy();
  }

  /** @param {number[]} seconds @param {Series[]} series */
  show(seconds, series) {
    this.#data = [seconds, series];
    // A canvas keeps its colours, so another theme needs another plot.
    const shape = `${this.#colour("plain")} ${series.map((each) => each.label)}`;
    if (!this.#plot || shape !== this.#shape) {
      this.#shape = shape;
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(series), [[]], this);
    }
    this.#plot.setData([seconds, ...series.map((each) => each.values)]);
    // Without a line, the plot would take no times from its data.
    const last = seconds.at(-1) ?? Date.now() / 1000;
    this.#plot.setScale("x", { min: Math.min(seconds[0] ?? last, last - SHORTEST_SECONDS), max: last });
  }

  /** @param {string} tone @param {number} [opacity] */
  #colour(tone, opacity = 1) {
    const probe = this.appendChild(h("span", { class: `toned ${tone}` }));
    const colour = getComputedStyle(probe).color;
    probe.remove();
    return colour.replace(")", `, ${opacity})`);
  }

  /** @param {Series[]} series @returns {uPlot.Options} */
  #options(series) {
    const axis = {
      stroke: this.#colour("plain"),
      font: "11px system-ui",
      ticks: { show: false },
      grid: { stroke: this.#colour("plain", 0.15), width: 1 },
    };
    return {
      width: this.clientWidth,
      height: HEIGHT,
      padding: [8, 28, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: {
        x: {
          range: (_, first, last) =>
            first < last ? [first, last] : [Date.now() / 1000 - SHORTEST_SECONDS, Date.now() / 1000],
        },
        y: { range: (_, _least, most) => [0, Math.max(1, most * 1.15)] },
      },
      axes: [
        {
          ...axis,
          size: 22,
          space: 70,
          values: (_, ticks, _axis, _space, step) =>
            ticks.map((second) => new Date(second * 1000).toLocaleTimeString("sv").slice(0, step < 60 ? 8 : 5)),
        },
        { ...axis, size: 38, values: (_, ticks) => ticks.map(short) },
      ],
      series: [
        {},
        ...series.map(
          ({ label, tone }) =>
            /** @type {uPlot.Series} */ ({
              label,
              stroke: this.#colour(tone),
              fill: this.#colour(tone, 0.07),
              width: 2,
              // A single value makes no line.
              points: { show: (plot, index) => [...plot.data[index]].filter((value) => value !== null).length < 2 },
              // Away from the pointer, the legend gives the latest value.
              value: (plot, value, index) => short(value ?? plot.data[index]?.at(-1) ?? 0),
            }),
        ),
      ],
    };
  }
}

customElements.define("cd-chart", Chart);
