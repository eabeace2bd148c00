// Turns flows into the boxes and lines of the map, in four columns of bounded length.

import { splitAddress, sum } from "../format.js";
import { href, hrefOf, toneOf } from "./widgets.js";

/** @import { Flow } from "../types.js" */
/**
 * @typedef {{id: string, column: number, label: string, kind: string, tone: string, href: string}} End
 * @typedef {End & {in: number, out: number, row: number}} Box
 * @typedef {{from: End, to: End, protocol: string, rate: number}} Edge
 * @typedef {{id: string, from: Box, to: Box, protocol: string, rate: number}} Line
 */

export const COLUMNS = ["Producers", "Topics", "Queues and logs", "Consumers"];
const MAX_ROWS = 9;
const LISTS = ["connections", "topics", "queues", "connections"];

/** @param {number} column @param {string} label @param {string} protocol @returns {End} */
function clientEnd(column, label, protocol) {
  return {
    id: `${column} ${protocol} ${label}`,
    column,
    label,
    kind: protocol,
    tone: toneOf(protocol),
    href: href("connections", { match: label }),
  };
}

/** @param {string} given @returns {End} */
function addressEnd(given) {
  // A shared group reads its log through a queue of the broker's.
  const address = given.replace(/^queue:\/\/\$log\/([^/]+)\/.*/s, "log://$1");
  const { kind, name } = splitAddress(address);
  const column = kind === "queue" || kind === "log" ? 2 : 1;
  return {
    id: address,
    column,
    label: name,
    kind: kind === "space" ? "exchange" : kind,
    tone: "plain",
    href: hrefOf(address, name.endsWith("/#")),
  };
}

/** @param {Edge[]} edges @param {(end: End) => End} change */
const mapEnds = (edges, change) => edges.map((edge) => ({ ...edge, from: change(edge.from), to: change(edge.to) }));

/** The ids in a column, the busiest first. @param {Edge[]} edges @param {number} column */
function ranked(edges, column) {
  /** @type {Map<string, number>} */
  const rates = new Map();
  for (const { from, to, rate } of edges) {
    for (const { id } of [from, to].filter((end) => end.column === column)) rates.set(id, (rates.get(id) ?? 0) + rate);
  }
  return [...rates].sort((one, other) => other[1] - one[1]).map(([id]) => id);
}

/** Too many topics become filters, and whatever is still too many becomes one box. @param {Edge[]} all */
function bounded(all) {
  let edges = all;
  for (let levels = 4; levels > 0 && ranked(edges, 1).length > MAX_ROWS; levels--) {
    edges = mapEnds(edges, (end) => {
      const parts = end.label.split("/");
      return end.kind === "topic" && parts.length > levels
        ? addressEnd(`topic://${parts.slice(0, levels).join("/")}/#`)
        : end;
    });
  }
  COLUMNS.forEach((_, column) => {
    const rest = new Set(ranked(edges, column).slice(MAX_ROWS - 1));
    const more = {
      id: `${column} more`,
      column,
      label: `${rest.size} more`,
      kind: "others",
      tone: "plain",
      href: href(LISTS[column]),
    };
    if (rest.size > 1) edges = mapEnds(edges, (end) => (rest.has(end.id) ? more : end));
  });
  return edges;
}

/** @param {Flow[]} flows */
export function layOut(flows) {
  const edges = bounded(
    flows.map(({ kind, from, to, protocol, rate }) => ({
      from: kind === "send" ? clientEnd(0, from, protocol) : addressEnd(from),
      to: kind === "deliver" ? clientEnd(3, to, protocol) : addressEnd(to),
      protocol,
      rate,
    })),
  );
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {Map<string, Line>} */
  const lines = new Map();
  const boxOf = (/** @type {End} */ end) =>
    /** @type {Box} */ (boxes.set(end.id, boxes.get(end.id) ?? { ...end, in: 0, out: 0, row: 0 }).get(end.id));
  for (const { from, to, protocol, rate } of edges) {
    const id = JSON.stringify([from.id, to.id, protocol]);
    const line = lines.get(id) ?? { id, from: boxOf(from), to: boxOf(to), protocol, rate: 0 };
    line.rate += rate;
    line.from.out += rate;
    line.to.in += rate;
    lines.set(id, line);
  }
  const columns = COLUMNS.map((_, column) => [...boxes.values()].filter((box) => box.column === column));
  const rows = Math.max(...columns.map((column) => column.length));
  // Each box goes level with those that feed it, so that few lines cross. Rates play no part, so the map keeps still.
  for (const column of columns) {
    const level = (/** @type {Box} */ box) => {
      const feeding = [...lines.values()].filter((line) => line.to === box && line.from.column < box.column);
      return feeding.length ? sum(feeding, (line) => line.from.row) / feeding.length : rows;
    };
    column.sort((one, other) => level(one) - level(other) || one.id.localeCompare(other.id));
    column.forEach((box, index) => (box.row = ((index + 0.5) * rows) / column.length - 0.5));
  }
  return { boxes: columns.flat(), lines: [...lines.values()], rows };
}
