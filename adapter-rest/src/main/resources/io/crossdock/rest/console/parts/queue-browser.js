import { get, query, send } from "../api.js";
import { h, update } from "../dom.js";
import { clock, some, text } from "../format.js";
import { ask, confirm, field, form } from "./forms.js";
import { preview } from "./message.js";
import { badge, button, card, empty, faint, notice, Pager, slot, table } from "./widgets.js";

/** @import { QueuedMessage } from "../types.js" */

const PAGE = 20;

/** Shows a queue's messages without taking them. It reads only when asked, so that rows hold still while they are picked. */
export class QueueBrowser extends HTMLElement {
  /** @type {QueuedMessage[]} */
  #messages = [];
  /** @type {Set<string>} */
  #picked = new Set();
  /** @type {string | undefined} */
  #next;
  #selector = "";
  #pager = new Pager(() => this.#load());
  #list = slot();
  #actions = h("span", { class: "row" });

  /** @param {string} path @param {() => void} changed */
  constructor(path, changed) {
    super();
    this.path = path;
    this.changed = changed;
  }

  connectedCallback() {
    const filter = form(
      field("Selector", "selector", { placeholder: `region = 'eu' AND "$.total" > 100` }),
      "Browse",
      ({ selector }) => {
        this.#selector = selector;
        this.#pager.reset();
        return this.#load();
      },
      { inline: true },
    );
    this.append(card("Messages", [filter, this.#list], this.#actions));
    this.addEventListener("stale", () => this.#load());
    this.#load();
  }

  async #load() {
    try {
      const page = await get(
        `${this.path}/messages${query({ selector: this.#selector, after: this.#pager.after, limit: PAGE })}`,
      );
      // A page also ends early at about a MiB.
      const more =
        page.next &&
        (await get(`${this.path}/messages${query({ selector: this.#selector, after: page.next, limit: 1 })}`)).next;
      this.#messages = page.messages;
      this.#next = more && page.next;
      this.#picked.clear();
      this.#draw();
    } catch (error) {
      update(this.#list, notice("bad", /** @type {Error} */ (error).message));
    }
  }

  #draw() {
    const dead = this.#messages.some((message) => message.properties?.deadLetterReason);
    const none = { disabled: !this.#picked.size };
    update(
      this.#actions,
      button(
        this.#picked.size ? "Pick none" : "Pick all",
        () => this.#pick(this.#picked.size ? [] : this.#messages.map((message) => message.id)),
        { disabled: !this.#messages.length },
      ),
      button("Move", () => this.#move(), none),
      button("Resend", () => this.#resend(), none),
      button("Delete", () => this.#delete(), { ...none, class: "danger" }),
      dead && button("Redrive all", () => this.#redrive(), { class: "primary" }),
    );
    /** @type {Record<string, (message: QueuedMessage) => import("../dom.js").Content>} */
    const columns = {
      _Pick: ({ id }) =>
        h("input", {
          type: "checkbox",
          "aria-label": `Pick message ${id}`,
          checked: this.#picked.has(id),
          onchange: () =>
            this.#pick(
              this.#picked.has(id) ? [...this.#picked].filter((other) => other !== id) : [...this.#picked, id],
            ),
        }),
      Time: (message) => faint(clock(message.timestamp)),
      "Sent to": (message) => [
        message.address,
        " ",
        message.inFlight && badge("good", "in flight"),
        message.failures > 0 && badge("warn", some(message.failures, "failure")),
      ],
      Key: (message) => h("code", { class: "clip" }, message.key),
      Body: preview,
    };
    if (dead)
      columns.Why = ({ properties = {} }) =>
        [properties.deadLetterReason, properties.deadLetterDetail].filter(Boolean).map(text).join(": ");
    update(
      this.#list,
      table(
        this.#messages,
        columns,
        empty(
          this.#selector ? "No message matches." : "No message is here.",
          "Browsing takes nothing out of a queue. Press Browse to look again.",
        ),
      ),
      this.#pager.controls(this.#next),
    );
  }

  /** @param {string[]} ids */
  #pick(ids) {
    this.#picked = new Set(ids);
    this.#draw();
  }

  /** @param {string} action @param {string} done the field of the answer @param {string} [to] */
  async #act(action, done, to) {
    const ids = [...this.#picked];
    const count = (await send("POST", `${this.path}/messages/${action}`, { ids, to: to || undefined }))[done];
    this.#reload();
    return `${some(count, "message")} ${done}.${count < ids.length ? " The others had gone, or are with a consumer." : ""}`;
  }

  #reload() {
    this.#load();
    this.changed();
  }

  #move() {
    return ask(
      `Move ${some(this.#picked.size, "message")}`,
      field("To the queue", "to", { required: true, hint: "It must exist." }),
      "Move",
      ({ to }) => this.#act("move", "moved", to),
    );
  }

  #resend() {
    return ask(
      `Resend ${some(this.#picked.size, "message")}`,
      field("To the address", "to", {
        hint: "Leave it empty to send each where it was first sent, and so to all who subscribe there. The originals stay here.",
      }),
      "Resend",
      ({ to }) => this.#act("resend", "resent", to),
    );
  }

  #delete() {
    return confirm(`Delete ${some(this.#picked.size, "message")}?`, "This cannot be undone.", "Delete", () =>
      this.#act("delete", "deleted"),
    );
  }

  #redrive() {
    return ask(
      "Redrive every dead letter?",
      h("p", {}, "Each goes back to the queue that it came from, and starts its attempts anew."),
      "Redrive",
      async () => {
        const { moved } = await send("POST", `${this.path}/redrive`);
        this.#reload();
        return `${some(moved, "message")} went back.`;
      },
    );
  }
}

customElements.define("cd-queue-browser", QueueBrowser);
