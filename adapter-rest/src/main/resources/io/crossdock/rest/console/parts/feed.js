import { follow } from "../api.js";
import { h, update } from "../dom.js";
import { count } from "../format.js";
import { button, faint, notice } from "./widgets.js";

/** @import { Content } from "../dom.js" */

const MAX_KEPT = 300;
const DRAW_MILLIS = 200;

/**
 * The latest events of a stream. It is drawn a few times a second, however fast they come, and its rows hold still while it is
 * paused or under the pointer.
 * @template T
 */
export class Feed {
  element = h("div", { class: "stack" });
  /** @type {T[]} */
  #items = [];
  /** @type {AbortController | null} */
  #running = null;
  #seen = 0;
  #missed = 0;
  #state = "";
  #problem = "";
  #timer = 0;
  #paused = false;
  /** @type {{items: T[], seen: number}} */
  #shown = { items: [], seen: 0 };
  #rows = h("div", { class: "stack", onpointerleave: () => this.#draw(true) });
  #status = h("div", { class: "stack" });

  /** @param {(items: T[], running: boolean) => Content} view gets the oldest first */
  constructor(view) {
    this.view = view;
    this.element.append(this.#status, this.#rows);
    this.#draw();
  }

  /** Ends the stream before it. @param {string} path @param {string} state @param {AbortSignal} screen */
  async start(path, state, screen) {
    this.#running?.abort();
    const running = (this.#running = new AbortController());
    this.#items = [];
    this.#seen = this.#missed = 0;
    this.#problem = this.#state = "";
    this.#paused = false;
    this.#shown = { items: [], seen: 0 };
    let end = "Stopped";
    await follow(path, AbortSignal.any([screen, running.signal]), (event, data) => {
      if (event === "open") this.#state = state;
      if (event === "done") end = data.reason === "time" ? "Its time is up" : "It has reached its limit of events";
      if (event === "dropped") this.#missed += data.count;
      if (event === "message") this.#keep(data);
      if (!this.#timer) this.#timer = setTimeout(() => this.#draw(), DRAW_MILLIS);
    }).catch((error) => this.#running === running && (this.#problem = error.message));
    if (this.#running === running) {
      this.#running = null;
      this.#state &&= end;
      this.#draw();
    }
  }

  /** @param {T} item */
  #keep(item) {
    this.#seen++;
    if (this.#items.push(item) > MAX_KEPT) this.#items.shift();
  }

  #togglePause() {
    this.#paused = !this.#paused;
    this.#draw();
  }

  /** @param {boolean} [left] whether the pointer has just left */
  #draw(left) {
    this.#timer = 0;
    const held = this.#paused || (!left && this.#rows.querySelector("tbody:hover"));
    if (!held) this.#shown = { items: [...this.#items], seen: this.#seen };
    const waiting = this.#seen - this.#shown.seen;
    const tally = [
      `${count(this.#seen)} so far`,
      this.#shown.seen > MAX_KEPT && `${MAX_KEPT} shown`,
      waiting && `${count(waiting)} held back`,
      this.#missed && `${count(this.#missed)} missed`,
    ];
    update(
      this.#status,
      this.#problem && notice("bad", this.#problem),
      this.#state &&
        h(
          "div",
          { class: "row feed" },
          h(
            "div",
            { class: "grow" },
            h("strong", { class: "clip" }, this.#paused ? "Paused" : this.#state),
            faint(tally.filter(Boolean).join(", ")),
          ),
          (this.#running || this.#paused) && button(this.#paused ? "Resume" : "Pause", () => this.#togglePause()),
          this.#running && button("Stop", () => this.#running?.abort()),
        ),
    );
    update(this.#rows, this.view(this.#shown.items, this.#running !== null));
  }
}
