import { printable } from "../dom.js";
import { rate, spelt } from "../format.js";
import { COLUMNS, layOut } from "./flow-layout.js";
import { toneOf } from "./widgets.js";

/** @import { Flow } from "../types.js" */
/** @import { Box, Line } from "./flow-layout.js" */

const TOP = 26;
const ROW = 50;
const BOX_HEIGHT = 38;
const NARROWEST = 760;
const CHAR_WIDTH = 6.6;

/** @param {Box} box */
function caption(box) {
  if (box.column === 2) return `${box.kind} · ${rate(box.in)} in, ${rate(box.out)} out`;
  return `${box.kind} · ${rate(box.in || box.out)}${box.column === 1 && !box.out && box.in ? " · no taker" : ""}`;
}

/** The way from producers through topics, queues and logs to consumers. A line has its protocol's colour, and is as wide as its rate. */
export class FlowMap extends HTMLElement {
  #svg = d3.create("svg").attr("role", "group").attr("aria-label", "Flow map");
  #headings = this.#svg.append("g");
  #lines = this.#svg.append("g");
  #boxes = this.#svg.append("g");

  connectedCallback() {
    this.append(/** @type {SVGSVGElement} */ (this.#svg.node()));
  }

  /** @param {Flow[]} flows */
  show(flows) {
    this.hidden = !flows.length;
    const { boxes, lines, rows } = layOut(flows);
    const width = Math.max(NARROWEST, this.clientWidth);
    const boxWidth = Math.min(210, width * 0.175);
    const x = d3.scaleLinear([0, COLUMNS.length - 1], [1, width - boxWidth - 1]);
    const middle = (/** @type {Box} */ box) => TOP + box.row * ROW + BOX_HEIGHT / 2;
    const thickness = d3.scaleSqrt([0, d3.max(lines, (line) => line.rate) || 1], [1, 9]);
    const fit = (/** @type {string} */ text) => {
      const chars = Math.floor((boxWidth - 16) / CHAR_WIDTH);
      return text.length > chars ? `…${text.slice(1 - chars)}` : text;
    };
    const curve = (/** @type {Line} */ { from, to }) => {
      const [start, end] = [x(from.column) + boxWidth, x(to.column)];
      if (to.column <= from.column)
        return `M${start},${middle(from)}C${start + 40},${middle(from)} ${start + 40},${middle(to)} ${end + boxWidth},${middle(to)}`;
      // One that skips a column passes between that column's boxes, so that it seems to enter none.
      const skipped = boxes.filter((box) => box.column === from.column + 1 && to.column > box.column).map(middle);
      const wanted = (middle(from) + middle(to)) / 2;
      const above = d3.max(skipped.filter((y) => y <= wanted));
      const below = d3.min(skipped.filter((y) => y > wanted));
      const lane = above && below ? (above + below) / 2 : above ? above + ROW * 0.6 : below && below - ROW * 0.6;
      /** @type {[number, number][]} */
      const between =
        lane === undefined
          ? []
          : [
              [x(from.column + 1), lane],
              [x(from.column + 1) + boxWidth, lane],
            ];
      return d3.line().curve(d3.curveBumpX)([[start, middle(from)], ...between, [end, middle(to)]]);
    };

    this.#svg.attr("viewBox", `0 0 ${width} ${TOP + rows * ROW}`);
    this.#headings
      .selectAll("text")
      .data(COLUMNS)
      .join("text")
      .attr("class", "heading")
      .attr("x", (_, column) => x(column))
      .attr("y", 12)
      .text(String);
    this.#lines
      .selectAll("path")
      .data(lines)
      .join((enter) => enter.append("path").call((path) => path.append("title")))
      .attr("class", (line) => toneOf(line.protocol))
      .attr("d", curve)
      .attr("stroke-width", (line) => thickness(line.rate))
      .attr("stroke-dasharray", (line) => (line.rate ? null : "3 4"))
      .select("title")
      .text((line) => printable(`${line.from.label} → ${line.to.label}: ${rate(line.rate)} by ${line.protocol}`));

    const links = this.#boxes
      .selectAll("a")
      .data(boxes, (box) => /** @type {Box} */ (box).id)
      .join((enter) => {
        const link = enter.append("a");
        link.append("title");
        link.append("rect").attr("height", BOX_HEIGHT).attr("rx", 7);
        link.append("text").attr("class", "name").attr("x", 9).attr("y", 16);
        link.append("text").attr("class", "rate").attr("x", 9).attr("y", 30);
        return link;
      })
      .attr("href", (box) => box.href)
      .attr("class", (box) => (box.column === 1 && box.in && !box.out ? "warn" : box.tone))
      .attr("transform", (box) => `translate(${x(box.column)},${middle(box) - BOX_HEIGHT / 2})`);
    links.select("title").text((box) => printable(`${box.label}: ${caption(box)}`));
    links.select("rect").attr("width", boxWidth);
    links.select(".name").text((box) => fit(printable(spelt(box.label))));
    links.select(".rate").text(caption);
  }
}

customElements.define("cd-flow-map", FlowMap);
