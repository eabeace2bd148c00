import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { filterOf, rate, size, spelt } from "../format.js";
import { preview, showMessage } from "./message.js";
import { badge, button, empty, Pager, row } from "./widgets.js";

/** @import { TopicEntry } from "../types.js" */
/** @typedef {{pager: Pager, entries: TopicEntry[], next?: string}} Branch */

const PAGE = 50;

/** A level with no more branches than this unfolds by itself, while few are unfolded in all. */
const FEW = 4;
const MAX_UNASKED = 12;

/** Retained and busy topics. Only the branches that are unfolded are fetched. */
export class TopicTree {
  element = h("div", { class: "tree" });
  /** The unfolded branches by name, with the root's name empty. @type {Map<string, Branch>} */
  #unfolded = new Map();
  /** Those that the reader has folded stay so. @type {Set<string>} */
  #folded = new Set();
  /** @type {Map<string, number>} */
  #rates = new Map();
  #match = "";
  #asked = true;

  /** @param {() => void} changed @param {((filter: string) => void) | null} listen null for a user who may not */
  constructor(changed, listen) {
    this.changed = changed;
    this.listen = listen;
  }

  #change() {
    this.#asked = true;
    this.changed();
  }

  /** @param {string} name */
  #unfold(name) {
    /** @type {Branch} */
    const branch = this.#unfolded.get(name) ?? { pager: new Pager(() => this.#change()), entries: [] };
    this.#unfolded.set(name, branch);
    return branch;
  }

  /** @param {string} match @param {Map<string, number>} rates of the busy topics */
  async load(match, rates) {
    const asked = this.#asked || match !== this.#match;
    if (match !== this.#match) this.#unfolded.delete("");
    [this.#match, this.#rates, this.#asked] = [match, rates, false];
    // A search reads every name, so it is not repeated by itself.
    if (asked || !match) await this.#fetch("", !asked && this.element.matches(":hover"));
    const none = match
      ? empty("No retained or busy topic has that in its name.", "Try a shorter text.")
      : empty("No topic is in sight.", "A topic shows while it is busy, or has a retained message that you may read.");
    const root = this.#unfold("");
    update(this.element, root.entries.length || root.pager.after ? this.#list("") : none);
  }

  /** @param {string} name @param {boolean} holdStill while the pointer is here, values change but no row comes or goes */
  async #fetch(name, holdStill) {
    const branch = this.#unfold(name);
    const after = branch.pager.after;
    /** @type {{entries: TopicEntry[], next?: string}} */
    const { entries, next } = await get(
      `/topic-tree${query({ branch: name, match: this.#match, after, limit: PAGE })}`,
    );
    const idOf = (/** @type {TopicEntry} */ entry) => entry.name;
    const onPage = ({ name: own = "" }) => own > (after ?? "") && (!next || own <= next);
    const all = new Map([...this.#busy(name).filter(onPage), ...entries].map((entry) => [idOf(entry), entry]));
    if (holdStill) {
      branch.entries = branch.entries.map((old) => all.get(old.name) ?? { name: old.name, branch: old.branch });
    } else {
      branch.entries = [...all.values()].sort((one, other) => (one.name < other.name ? -1 : 1));
      branch.next = next;
    }
    const below = branch.entries.filter((entry) => entry.branch).map(idOf);
    for (const child of below.length > FEW || holdStill ? [] : below) {
      if (!this.#folded.has(child) && this.#unfolded.size < MAX_UNASKED) this.#unfold(child);
    }
    await Promise.all(below.filter((child) => this.#unfolded.has(child)).map((child) => this.#fetch(child, holdStill)));
  }

  /** @param {string} branch @returns {TopicEntry[]} */
  #busy(branch) {
    return [...this.#rates.keys()]
      .filter((topic) => topic.startsWith(branch) && topic.toLowerCase().includes(this.#match.toLowerCase()))
      .map((topic) => {
        const end = this.#match ? 0 : topic.indexOf("/", branch.length) + 1;
        return { name: end ? topic.slice(0, end) : topic, branch: end > 0 };
      });
  }

  /** @param {string} name @returns {HTMLElement} */
  #list(name) {
    const { entries, pager, next } = this.#unfold(name);
    const items = entries.map((entry) => {
      const label = spelt(entry.name.slice(name.length)) || "(empty)";
      return h("li", {}, entry.branch ? this.#branch(entry.name, label) : this.#topic(entry, label));
    });
    const controls = pager.controls(next);
    return h("ul", {}, items, controls && h("li", {}, controls));
  }

  /** @param {string} name @param {string} label */
  #branch(name, label) {
    const open = this.#unfolded.has(name);
    const toggle = () => {
      if (this.#unfolded.delete(name)) this.#folded.add(name);
      else this.#unfold(name);
      this.#change();
    };
    return [button(label, toggle, { class: "link branch", "aria-expanded": String(open) }), open && this.#list(name)];
  }

  /** @param {TopicEntry} entry @param {string} label */
  #topic({ name, message, storedBytes }, label) {
    const filter = filterOf(name);
    const perSecond = this.#rates.get(name);
    const listen = this.listen;
    const open = async () => {
      const [found] = (await get(`/retained${query({ filter, limit: 1 })}`)).retained;
      if (!found) throw new Error("The topic no longer has a retained message.");
      showMessage(found);
    };
    return row(
      listen ? button(label, () => listen(filter), { class: "link", title: `Tail ${filter}` }) : h("span", {}, label),
      perSecond !== undefined && badge("accent", rate(perSecond)),
      message
        ? preview(message)
        : Boolean(storedBytes) && button(`(about ${size(storedBytes ?? 0)})`, open, { class: "link" }),
    );
  }
}
