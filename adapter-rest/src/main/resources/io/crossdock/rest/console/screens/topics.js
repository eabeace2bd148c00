import { get, query, url } from "../api.js";
import { h, update } from "../dom.js";
import { clock, spelt, splitAddress } from "../format.js";
import { Feed } from "../parts/feed.js";
import { field, form } from "../parts/forms.js";
import { preview } from "../parts/message.js";
import { Screen } from "../parts/screen.js";
import { TopicTree } from "../parts/topic-tree.js";
import { card, empty, faint, flowsNote, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Flow, Message } from "../types.js" */

export class Topics extends Screen {
  #tree = new TopicTree(() => this.refresh(), may("receive-topics") ? (filter) => this.#listen(filter) : null);
  #note = slot();
  #search = this.searchBox("Find a topic");
  #filter = field("Filter", "filter", {
    required: true,
    placeholder: "sensors/#",
    value: this.parameters.get("tail") ?? "",
  });
  #tail = form(
    [this.#filter, field("Selector", "selector")],
    "Tail",
    ({ filter, selector }) => {
      this.#feed.start(
        url`/topics/${splitAddress(filter).name}` + query({ selector }),
        `Listening to ${spelt(filter)}`,
        this.signal,
      );
    },
    { inline: true },
  );
  /** @type {Feed<Message>} */
  #feed = new Feed((messages, running) =>
    table(
      messages.toReversed(),
      {
        Time: (message) => faint(clock(message.timestamp)),
        Topic: (message) => spelt(splitAddress(message.address).name),
        Body: preview,
      },
      running
        ? empty("Nothing has come yet.", "Messages show here as they are published.")
        : empty("Watch messages as they pass.", "Pick a topic in the tree, or type a filter."),
    ),
  );

  build() {
    const tails = may("receive-topics");
    if (tails && this.parameters.get("tail")) queueMicrotask(() => this.#tail.requestSubmit());
    return {
      title: "Topics",
      content: h(
        "div",
        { class: tails ? "columns uneven" : "stack" },
        card("Tree", [this.#tree.element, this.#note], this.#search),
        tails && card("Live tail", [this.#tail, this.#feed.element]),
      ),
    };
  }

  async load() {
    /** @type {Flow[]} */
    const flows = may("monitor") ? (await get("/flows")).flows : [];
    /** @type {Map<string, number>} */
    const rates = new Map();
    for (const { to, rate } of flows.filter(({ kind, to }) => kind === "send" && to.startsWith("topic://"))) {
      const { name } = splitAddress(to);
      rates.set(name, (rates.get(name) ?? 0) + rate);
    }
    update(this.#note, flowsNote(flows));
    await this.#tree.load(this.#search.value, rates);
  }

  /** @param {string} filter */
  #listen(filter) {
    /** @type {HTMLInputElement} */ (this.#filter.control).value = filter;
    this.#tail.requestSubmit();
  }
}
