// The small pieces that screens are made of.

import { query } from "../api.js";
import { h } from "../dom.js";
import { count, splitAddress, text } from "../format.js";

/** @import { Content } from "../dom.js" */
/** @import { Party } from "../types.js" */

const PROTOCOLS = ["mqtt", "amqp", "openwire", "stomp", "kafka", "rest"];
const TOAST_MILLIS = 6000;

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

/** @param {[string, unknown][]} entries */
export function pairs(entries) {
  return h(
    "dl",
    { class: "pairs" },
    entries.map(([name, value]) => [h("dt", {}, name), h("dd", {}, h("code", {}, text(value)))]),
  );
}

/** The screen that shows an address. @param {string} address */
export function hrefOf(address) {
  const { kind, name } = splitAddress(address);
  if (kind === "topic") return href("topics", { tail: name });
  return kind === "queue" || kind === "log" ? href(kind, { name }) : href("explain", { address });
}

/** @param {string} address */
export const addressLink = (address) => h("a", { href: hrefOf(address) }, address);

/** @param {Party | undefined} party */
export function client(party) {
  if (!party) return faint("not connected");
  return h("span", {}, protocol(party.protocol), ` ${party.name} `, faint(party.remoteAddress));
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

/** @param {string} label @param {() => unknown} action its failure is shown @param {Record<string, unknown>} [attributes] */
export function button(label, action, attributes = {}) {
  const onclick = async () => {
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
      button("Previous", turn(this.#trail.slice(0, -1)), { disabled: !this.#trail.length }),
      button("Next", turn([...this.#trail, next ?? ""]), { disabled: !next }),
      faint(`Page ${this.#trail.length + 1}`),
    );
  }
}
