import { Problem } from "../api.js";
import { h, update } from "../dom.js";
import { notice } from "./widgets.js";

/** @import { Content } from "../dom.js" */

const REFRESH_MILLIS = 2000;
const TYPING_MILLIS = 150;

/** One page. It builds itself once, and asks the broker again every two seconds while it can be seen. */
export class Screen extends HTMLElement {
  #life = new AbortController();
  #problem = h("div", { class: "stack", role: "alert" });
  #timer = 0;
  #loading = false;
  #stale = false;

  /** @param {URLSearchParams} parameters */
  constructor(parameters) {
    super();
    this.parameters = parameters;
  }

  /** Ends when the reader leaves the screen. */
  get signal() {
    return this.#life.signal;
  }

  /** @returns {{title: string, actions?: Content, content: Content}} */
  build() {
    return { title: "", content: null };
  }

  /** Fetches and shows what changes. */
  async load() {}

  connectedCallback() {
    const { title, actions, content } = this.build();
    document.title = `${title} · Crossdock`;
    this.append(
      h("header", { class: "row" }, h("h1", {}, title), actions),
      this.#problem,
      h("div", { class: "stack" }, content),
    );
    document.addEventListener("visibilitychange", () => this.refresh(), { signal: this.signal });
    this.ariaBusy = "true";
    this.refresh().then(() => (this.ariaBusy = null));
  }

  disconnectedCallback() {
    this.#life.abort();
    clearTimeout(this.#timer);
  }

  /** One load runs at a time, so an older answer never replaces a newer one. */
  async refresh() {
    clearTimeout(this.#timer);
    this.#stale = this.#loading;
    if (this.#loading || this.signal.aborted || document.hidden) return;
    this.#loading = true;
    try {
      await this.load();
      update(this.#problem);
    } catch (error) {
      const hint = error instanceof Problem && error.status === 0 ? " What is shown may be out of date." : "";
      update(this.#problem, notice("bad", /** @type {Error} */ (error).message + hint));
    }
    this.#loading = false;
    this.#timer = setTimeout(() => this.refresh(), this.#stale ? 0 : REFRESH_MILLIS);
  }

  /** A box that narrows a list as the reader types. @param {string} label @param {() => void} [changed] */
  searchBox(label, changed) {
    const oninput = () => {
      changed?.();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.refresh(), TYPING_MILLIS);
    };
    return h("input", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      value: this.parameters.get("match") ?? "",
      oninput,
    });
  }
}
