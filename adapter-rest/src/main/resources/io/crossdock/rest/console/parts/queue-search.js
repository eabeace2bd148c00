import { get, query } from "../api.js";

/** @import { QueuedMessage } from "../types.js" */

/** A page ends early once its bodies have this many characters. */
const MAX_PAGE_CHARS = 8 << 20;
const MAX_AT_ONCE = 1000;

/** One search through a queue, a stretch at a time. */
export class QueueSearch {
  /** @type {QueuedMessage[]} */
  found = [];
  examined = 0;
  stopped = false;

  /** @param {string} path of the queue @param {{text: string, selector: string}} filter @param {string} [after] */
  constructor(path, filter, after) {
    this.path = path;
    this.filter = filter;
    /** Where it would go on. Once it has run, this is undefined at the queue's end. */
    this.next = after;
  }

  /** @param {number} wanted @param {boolean} onlyIds @param {() => void} advanced is told of each stretch but the last */
  async run(wanted, onlyIds, advanced) {
    for (let chars = 0; ; advanced()) {
      const limit = Math.min(MAX_AT_ONCE, wanted - this.found.length);
      /** @type {{messages: QueuedMessage[], examined: number, next?: string}} */
      const stretch = await get(
        `${this.path}/search${query({ ...this.filter, after: this.next, limit, onlyIds: String(onlyIds) })}`,
      );
      this.found.push(...stretch.messages);
      this.examined += stretch.examined;
      this.next = stretch.next;
      for (const { body, bodyBase64 } of stretch.messages) chars += (body ?? bodyBase64 ?? "").length;
      if (!this.next || this.stopped || this.found.length === wanted || chars > MAX_PAGE_CHARS) return;
    }
  }
}
