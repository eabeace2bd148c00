import { send } from "../api.js";
import { h, update } from "../dom.js";
import { clock, count, some, spelt, text } from "../format.js";
import { may } from "../user.js";
import { ask, field, form } from "./forms.js";
import { keyOf, preview } from "./message.js";
import { QueueSearch } from "./queue-search.js";
import { badge, button, card, empty, faint, notice, Pager, row, slot, table } from "./widgets.js";

/** @import { Problem } from "../api.js" */
/** @import { Content } from "../dom.js" */
/** @import { QueuedMessage } from "../types.js" */

const PAGE = 20;
const MAX_PICKED = 100_000;
const BATCH = 200;

/** For each action, the field of its answer and the words for what it did. */
const DONE = {
  move: ["moved", "moved"],
  redrive: ["moved", "went back"],
  resend: ["resent", "resent"],
  delete: ["deleted", "deleted"],
};

/** Shows a queue's messages without taking them. It reads only when asked, so that rows hold still while they are picked. */
export class QueueBrowser extends HTMLElement {
  /** How many the queue holds, by which a search measures its progress. */
  total = 0;
  /** @type {QueuedMessage[]} */
  #messages = [];
  /** It outlasts a turn of the page. @type {Set<string>} */
  #picked = new Set();
  /** @type {string | undefined} */
  #next;
  /** @type {QueueSearch | undefined} */
  #search;
  #filter = { text: "", selector: "" };
  #pager = new Pager(() => this.reload());
  #progress = h("div", { class: "stack", role: "status" });
  #outcome = h("div", { class: "stack", role: "status" });
  #list = slot();
  #actions = h("span", { class: "row" });

  /** @param {string} path @param {boolean} mayManage @param {() => void} changed */
  constructor(path, mayManage, changed) {
    super();
    this.path = path;
    this.mayManage = mayManage;
    this.changed = changed;
  }

  connectedCallback() {
    const filter = form(
      [
        field("Find", "text", { type: "search", placeholder: "Any text in a body, key, id or property" }),
        field("Selector", "selector", { placeholder: `region = 'eu' AND "$.total" > 100` }),
      ],
      "Browse",
      ({ text: typed, selector }) => {
        // People put quotes around a phrase, and the message has none.
        this.#filter = {
          text: typed.replace(/^(["'])(.+)\1$/s, (all, quote, inner) => (inner.includes(quote) ? all : inner)),
          selector,
        };
        this.#pager.reset();
        this.#picked.clear();
        update(this.#outcome);
        // The old rows would pass for what the search has found.
        update(this.#list);
        update(this.#actions);
        this.reload();
      },
      { inline: true },
    );
    this.append(card("Messages", [filter, this.#outcome, this.#progress, this.#list], this.#actions));
    this.reload();
  }

  disconnectedCallback() {
    if (this.#search) this.#search.stopped = true;
  }

  get #filters() {
    return Boolean(this.#filter.text || this.#filter.selector);
  }

  /** Null if a later search has taken its place. @param {string | undefined} after @param {number} wanted @param {boolean} onlyIds */
  async #find(after, wanted, onlyIds) {
    if (this.#search) this.#search.stopped = true;
    const search = (this.#search = new QueueSearch(this.path, this.#filter, after));
    const showProgress = () =>
      this.#search === search &&
      update(
        this.#progress,
        row(
          h("progress", { max: Math.max(1, this.total), value: search.examined }),
          faint(
            `Looked at ${count(search.examined)} of about ${count(this.total)}. `,
            `Found ${count(search.found.length)}.`,
          ),
          button("Stop", () => (search.stopped = true)),
        ),
      );
    if (this.#filters || onlyIds) showProgress();
    try {
      await search.run(wanted, onlyIds, showProgress);
    } finally {
      if (this.#search === search) update(this.#progress);
    }
    return this.#search === search ? search : null;
  }

  async reload() {
    try {
      const search = await this.#find(this.#pager.after, PAGE + 1, false);
      if (!search) return;
      this.#messages = search.found.slice(0, PAGE);
      this.#next = search.found.length > PAGE ? search.found[PAGE - 1].id : search.next;
      if (search.stopped && search.next) {
        update(this.#progress, notice("warn", "The search was stopped before the end. Next goes on from there."));
      } else if ((this.#filter.text || this.#filter.selector) && !search.next) {
        update(this.#progress, faint(`Looked at ${some(search.examined, "message")}, to the end of the queue.`));
      }
      this.#draw();
    } catch (error) {
      this.#messages = [];
      update(this.#actions);
      update(this.#list, notice("bad", /** @type {Error} */ (error).message));
    }
  }

  #draw() {
    const dead = this.#messages.some((message) => message.properties?.deadLetterReason);
    const picks = this.mayManage || may("send");
    const none = { disabled: !this.#picked.size };
    const scope = this.#picked.size ? "picked" : this.#filters ? "matching" : "all";
    update(
      this.#actions,
      picks && [
        this.#picked.size > 0 && faint(`${count(this.#picked.size)} picked`),
        this.#picked.size
          ? button("Pick none", () => this.#pick([]))
          : button("Pick all", () => this.#pickAll(), { disabled: !this.#messages.length, title: "On every page" }),
      ],
      this.mayManage && may("send") && button("Move", () => this.#move(), none),
      may("send") && button("Resend", () => this.#resend(), none),
      this.mayManage && button("Delete", () => this.#delete(), { ...none, class: "danger" }),
      this.mayManage && dead && button(`Redrive ${scope}`, () => this.#redrive(), { class: "primary" }),
    );
    /** @type {Record<string, (message: QueuedMessage) => Content>} */
    const columns = {
      ...(picks && { _Pick: ({ id }) => this.#checkbox(id) }),
      Time: (message) => h("span", { class: "faint whole" }, clock(message.timestamp)),
      "Sent to": (message) => [
        spelt(message.address),
        " ",
        message.inFlight && badge("good", "in flight"),
        message.failures > 0 && badge("warn", some(message.failures, "failure")),
      ],
      Key: keyOf,
      Body: preview,
    };
    if (dead)
      columns.Why = ({ properties = {} }) =>
        [properties.deadLetterReason, properties.deadLetterDetail].filter(Boolean).map(text).join(": ");
    const missing = this.#filters
      ? this.#next
        ? "No message has matched so far."
        : "No message matches."
      : "No message is here.";
    update(
      this.#list,
      table(
        this.#messages,
        columns,
        empty(missing, "Browsing takes nothing out of a queue. Press Browse to look again."),
      ),
      this.#pager.controls(this.#next),
    );
  }

  /** @param {string} id */
  #checkbox(id) {
    const onchange = () => {
      if (!this.#picked.delete(id)) this.#picked.add(id);
      this.#draw();
    };
    return h("input", {
      type: "checkbox",
      "aria-label": `Pick message ${id}`,
      checked: this.#picked.has(id),
      onchange,
    });
  }

  /** @param {string[]} ids */
  #pick(ids) {
    this.#picked = new Set(ids);
    this.#draw();
  }

  /** Picks what the filter finds on every page. The ids are gathered first, so an action never meets its own copies. */
  async #pickAll() {
    const search = await this.#find(undefined, MAX_PICKED, true);
    if (!search) return;
    this.#pick(search.found.map(({ id }) => id));
    if (search.next) {
      update(
        this.#progress,
        notice("warn", `Only the first ${count(search.found.length)} are picked. There may be more.`),
      );
    }
  }

  /**
   * Acts a batch at a time, and then tells what came of it. A refusal that has changed nothing stays in the dialog.
   * @param {keyof DONE} action @param {string[] | null} ids null is the whole queue @param {HTMLElement} progress @param {string} [to]
   */
  async #act(action, ids, progress, to) {
    const [field, words] = DONE[action];
    let [done, unrouted] = [0, 0];
    /** @type {Problem | undefined} */
    let refusal;
    for (let at = 0; at < (ids?.length ?? 1) && progress.isConnected; at += BATCH) {
      if (at > 0) update(progress, `${count(done)} of ${count(ids?.length ?? 0)} ${words}. Cancel stops it.`);
      const request = ids
        ? send("POST", `${this.path}/messages/${action}`, { ids: ids.slice(at, at + BATCH), to: to || undefined })
        : send("POST", `${this.path}/redrive`);
      const answer = await request.catch((/** @type {Problem} */ error) => (refusal = error).fields);
      done += answer[field] ?? 0;
      unrouted += answer.unrouted ?? 0;
      // Dead letters go to several queues, and one that is full need not stop the others.
      if (refusal && !(action === "redrive" && field in refusal.fields && refusal.status !== 503)) break;
    }
    const unknown = refusal && [0, 503].includes(refusal.status);
    if (refusal && !done && !unknown) throw refusal;
    const left = ids ? ids.length - done : 0;
    const reason = !progress.isConnected
      ? "It was cancelled."
      : refusal
        ? `The rest stayed: ${refusal.message.replace(/^after \d+ were \w+: /, "")}`
        : left > 0 &&
          `The others had gone${action === "resend" ? "" : ", or are with a consumer"}${action === "redrive" ? ", or have no queue to go back to" : ""}.`;
    update(
      this.#outcome,
      notice(
        unknown ? "bad" : reason || unrouted ? "warn" : "good",
        h(
          "strong",
          {},
          `${left > 0 ? `${count(done)} of ${some(done + left, "message")}` : some(done, "message")} ${words}.`,
        ),
        unknown
          ? h(
              "p",
              {},
              `${refusal?.message} It is not known how many more ${words === "went back" ? words : `were ${words}`}.`,
            )
          : reason && h("p", {}, reason),
        unrouted > 0 && h("p", {}, `Nothing took ${count(unrouted)} of the copies.`),
      ),
    );
    this.#picked.clear();
    this.#pager.reset();
    this.changed();
    await this.reload();
    return "";
  }

  /** @param {keyof DONE} action @param {string} verb @param {HTMLElement} explanation @param {boolean} [all] */
  #ask(action, verb, explanation, all) {
    const ids = all ? null : [...this.#picked];
    const progress = h("p", { class: "faint", role: "status" });
    const title = `${verb} ${ids ? some(ids.length, "message") : "every dead letter"}?`;
    return ask(
      title,
      [explanation, progress],
      verb,
      ({ to }) => this.#act(action, ids, progress, to),
      action === "delete",
    );
  }

  #move() {
    return this.#ask("move", "Move", field("To the queue", "to", { required: true, hint: "It must exist." }));
  }

  #resend() {
    const hint =
      "Leave it empty to send each where it was first sent, and so to all who subscribe there. A queue or log that is missing is created. The originals stay here.";
    return this.#ask("resend", "Resend", field("To the address", "to", { hint }));
  }

  #delete() {
    return this.#ask("delete", "Delete", h("p", {}, "This cannot be undone."));
  }

  async #redrive() {
    const all = !this.#picked.size && !this.#filters;
    if (!all && !this.#picked.size) await this.#pickAll();
    const explanation = h("p", {}, "Each goes back to the queue that it came from, and starts its attempts anew.");
    return this.#ask("redrive", "Redrive", explanation, all);
  }
}

customElements.define("cd-queue-browser", QueueBrowser);
