import { follow } from "../api.js";
import { h, update } from "../dom.js";
import { count } from "../format.js";
import { button, faint, notice, row } from "./widgets.js";

/** @import { Content } from "../dom.js" */

const MAX_KEPT = 300;
const DRAW_MILLIS = 200;

/**
 * The latest events of a stream. It is drawn a few times a second, however fast they come.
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

  /** @param {(items: T[], running: boolean) => Content} view gets the oldest first */
  constructor(view) {
    this.view = view;
    this.#draw();
  }

  /** Ends the stream before it. @param {string} path @param {string} state @param {AbortSignal} screen */
  async start(path, state, screen) {
    this.#running?.abort();
    const running = (this.#running = new AbortController());
    this.#items = [];
    this.#seen = this.#missed = 0;
    this.#problem = this.#state = "";
    await follow(path, AbortSignal.any([screen, running.signal]), (event, data) => {
      if (event === "open") this.#state = state;
      if (event === "dropped") this.#missed += data.count;
      if (event === "message") this.#keep(data);
      if (!this.#timer) this.#timer = setTimeout(() => this.#draw(), DRAW_MILLIS);
    }).catch((error) => (this.#problem = error.message));
    if (this.#running === running) {
      this.#running = null;
      this.#state &&= "Stopped";
      this.#draw();
    }
  }

  /** @param {T} item */
  #keep(item) {
    this.#seen++;
    if (this.#items.push(item) > MAX_KEPT) this.#items.shift();
  }

  #draw() {
    this.#timer = 0;
    const tally = [
      `${count(this.#seen)} so far`,
      this.#seen > MAX_KEPT && `the latest ${MAX_KEPT} are shown`,
      this.#missed && `${count(this.#missed)} missed`,
    ];
    update(
      this.element,
      this.#problem && notice("bad", this.#problem),
      this.#state &&
        row(
          h("strong", {}, this.#state),
          faint(tally.filter(Boolean).join(", ")),
          this.#running && button("Stop", () => this.#running?.abort()),
        ),
      this.view(this.#items, this.#running !== null),
    );
  }
}
