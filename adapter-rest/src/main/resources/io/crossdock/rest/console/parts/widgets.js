// The small pieces that screens are made of.

import { query } from "../api.js";
import { h } from "../dom.js";
import { clock, count, filterOf, spelt, splitAddress, text } from "../format.js";

/** @import { Content } from "../dom.js" */
/** @import { Flow, Party } from "../types.js" */

const PROTOCOLS = ["mqtt", "amqp", "openwire", "stomp", "kafka", "rest"];
const TOAST_MILLIS = 6000;

/** The broker gives no more flows than this, and keeps the busiest. */
const MAX_FLOWS = 500;

export const toasts = h("div", { class: "toasts", role: "status" });

/** A link within the console. @param {string} screen @param {Record<string, string | undefined>} [parameters] */
export const href = (screen, parameters = {}) => `#/${screen}${query(parameters)}`;

/** The class that gives a protocol its colour. @param {string} protocol */
export const toneOf = (protocol) => PROTOCOLS.find((known) => protocol.startsWith(known)) ?? "plain";

/** @param {string} tone @param {string} label */
export const badge = (tone, label) => h("span", { class: `badge ${tone}` }, label);

/** @param {string} name */
export const protocol = (name) => badge(toneOf(name), name);

/** @param {string} tone @param {...Content} content */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, ...content);

/** @param {...Content} content */
export const faint = (...content) => h("span", { class: "faint" }, ...content);

/** @param {...Content} content */
export const row = (...content) => h("div", { class: "row" }, ...content);

/** A place for what a refresh fills in. */
export const slot = () => h("div", { class: "stack" });

/** @param {string} what is missing @param {...Content} next what to do about it */
export const empty = (what, ...next) => h("div", { class: "empty" }, h("strong", {}, what), h("p", {}, ...next));

/** @param {string} title @param {Content} content @param {Content} [actions] */
export function card(title, content, actions) {
  return h(
    "section",
    { class: "card", "aria-label": title || undefined },
    title && row(h("h2", {}, title), actions),
    content,
  );
}

/** @param {Record<string, string | number>} all */
export function figures(all) {
  return h(
    "dl",
    { class: "figures" },
    Object.entries(all).map(([name, value]) =>
      h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, typeof value === "number" ? count(value) : value)),
    ),
  );
}

/** Beside a time it gives the reader's own, whether that came in ISO form or in milliseconds. @param {string} name @param {unknown} value */
function localTime(name, value) {
  const isMillis = /time|expir|At$/i.test(name) && /^[12]\d{12}$/.test(String(value));
  const isIso = typeof value === "string" && /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value);
  const date = new Date(isMillis ? Number(value) : isIso ? value : NaN);
  return !Number.isNaN(date.getTime()) && `${date.toLocaleDateString("sv")} ${clock(date.toISOString()).slice(-12)}`;
}

/** @param {[string, unknown][]} entries @param {Record<string, string>} [types] of those whose looks do not tell */
export function pairs(entries, types = {}) {
  return h(
    "dl",
    { class: "pairs" },
    entries.map(([name, value]) => {
      const time = localTime(name, value);
      const code = h("code", { class: time && "faint" }, spelt(text(value)));
      const type = Object.hasOwn(types, name) && faint(` ${types[name]}`);
      return [h("dt", {}, spelt(name)), h("dd", {}, time && h("p", {}, time), code, type)];
    }),
  );
}

/** One line of text, which has the whole of itself as its tip. @param {string | undefined} whole */
export const clipped = (whole) => h("code", { class: "clip", title: whole }, whole);

/** A bar for a part of a limit. @param {number} used @param {number} limit @param {string} [tone] */
export function gauge(used, limit, tone = used > 0.9 * limit ? "bad" : used > 0.7 * limit ? "warn" : "good") {
  return h("progress", { class: tone, max: Math.max(1, limit), value: used, "aria-hidden": "true" });
}

/** Says so if the broker has left some out. @param {Flow[]} flows */
export function flowsNote(flows) {
  const isCut = flows.length >= MAX_FLOWS || flows.some((flow) => flow.from === "(others)");
  return isCut && faint(`Only the ${MAX_FLOWS} busiest flows are counted, so some rates are missing or too low.`);
}

/** The screen that shows an address. @param {string} address @param {boolean} [isFilter] */
export function hrefOf(address, isFilter) {
  const { kind, name } = splitAddress(address);
  if (kind === "topic") return href("topics", { tail: isFilter ? name : filterOf(name) });
  return kind === "queue" || kind === "log" ? href(kind, { name }) : href("explain", { address });
}

/** @param {string} address */
export const addressLink = (address) =>
  h("a", { href: hrefOf(address, /(^|\/)[+#](\/|$)/.test(address)) }, spelt(address));

/** @param {Party | undefined} party */
export function client(party) {
  if (!party) return faint("not connected");
  return h("span", {}, protocol(party.protocol), ` ${spelt(party.name)} `, faint(party.remoteAddress));
}

/**
 * A heading that starts with # is that of a column of numbers, and one that starts with _ is only read aloud.
 * @template T
 * @param {T[]} items @param {Record<string, (item: T) => Content>} columns @param {Content} ifNone
 */
export function table(items, columns, ifNone) {
  if (!items.length) return ifNone;
  const headings = Object.keys(columns);
  const classOf = (/** @type {string} */ heading) => (heading[0] === "#" ? "number" : heading[0] === "_" && "tight");
  const head = headings.map((heading) =>
    h(
      "th",
      { scope: "col", class: classOf(heading) },
      h("span", { class: heading[0] === "_" && "unseen" }, heading.replace(/^[#_]/, "")),
    ),
  );
  const body = items.map((item) =>
    h(
      "tr",
      {},
      headings.map((heading) => {
        const value = columns[heading](item);
        return h("td", { class: classOf(heading) }, typeof value === "number" ? count(value) : value);
      }),
    ),
  );
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** @param {string} message @param {string} [tone] */
export function toast(message, tone = "good") {
  const shown = notice(tone, message);
  toasts.replaceChildren(shown);
  setTimeout(() => shown.remove(), TOAST_MILLIS);
}

/**
 * The second click of a double click does nothing, unless the button is marked as one that repeats.
 * @param {string} label @param {() => unknown} action its failure is shown @param {Record<string, unknown>} [attributes]
 */
export function button(label, action, { repeats, ...attributes } = {}) {
  const onclick = async (/** @type {MouseEvent} */ click) => {
    if (click.detail > 1 && !repeats) return;
    try {
      await action();
    } catch (error) {
      toast(/** @type {Error} */ (error).message, "bad");
    }
  };
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** Walks a list whose every page names the next. */
export class Pager {
  /** @type {string[]} */
  #trail = [];

  /** @param {() => void} turned */
  constructor(turned) {
    this.turned = turned;
  }

  get after() {
    return this.#trail.at(-1);
  }

  reset() {
    this.#trail = [];
  }

  /** @param {string | undefined} next */
  controls(next) {
    if (!next && !this.#trail.length) return null;
    const turn = (/** @type {string[]} */ trail) => () => {
      this.#trail = trail;
      this.turned();
    };
    return row(
      button("Previous", turn(this.#trail.slice(0, -1)), { disabled: !this.#trail.length, repeats: true }),
      button("Next", turn([...this.#trail, next ?? ""]), { disabled: !next }),
      faint(`Page ${this.#trail.length + 1}`),
    );
  }
}
