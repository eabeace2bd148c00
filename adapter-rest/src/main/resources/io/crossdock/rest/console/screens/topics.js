import { get, query, unless, url } from "../api.js";
import { h, update } from "../dom.js";
import { clock, rate, splitAddress } from "../format.js";
import { Feed } from "../parts/feed.js";
import { field, form } from "../parts/forms.js";
import { preview } from "../parts/message.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, empty, faint, href, row, slot, table } from "../parts/widgets.js";

/** @import { Flow, Message } from "../types.js" */
/** @typedef {{filter: string, children: Map<string, Level>, retained?: Message, rate?: number}} Level */

const MAX_RETAINED = 500;
const MAX_UNFOLDED = 12;

/** A level that would read as a wildcard gets a backslash. @param {string} level */
const literal = (level) => (/^([+*#>]$|\\)/.test(level) ? `\\${level}` : level);

/** @param {Level} root @param {string} address */
function levelOf(root, address) {
  return splitAddress(address)
    .name.split("/")
    .reduce((parent, name) => {
      /** @type {Level} */
      const level = parent.children.get(name) ?? {
        filter: (parent === root ? "" : `${parent.filter}/`) + literal(name),
        children: new Map(),
      };
      parent.children.set(name, level);
      return level;
    }, root);
}

export class Topics extends Screen {
  #tree = slot();
  #search = this.searchBox("Below this topic");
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
        `Listening to ${filter}`,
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
        Topic: (message) => splitAddress(message.address).name,
        Body: preview,
      },
      running
        ? empty(
            "Nothing has come yet.",
            h("a", { href: href("explain") }, "Explain"),
            " shows where a message would go.",
          )
        : empty("Watch messages as they pass.", "Pick a topic in the tree, or type a filter."),
    ),
  );

  build() {
    if (this.parameters.get("tail")) queueMicrotask(() => this.#tail.requestSubmit());
    return {
      title: "Topics",
      content: h(
        "div",
        { class: "columns wide" },
        card("Tree", this.#tree, this.#search),
        card("Live tail", [this.#tail, this.#feed.element]),
      ),
    };
  }

  async load() {
    const below = this.#search.value.replace(/\/?#?$/, "");
    /** @type {[{retained: Message[]}, {flows: Flow[]}]} */
    const [{ retained }, { flows }] = await Promise.all([
      get(`/retained${query({ filter: below ? `${below}/#` : "#", limit: MAX_RETAINED })}`).catch(
        unless(403, { retained: [] }),
      ),
      get("/flows").catch(unless(403, { flows: [] })),
    ]);
    /** @type {Level} */
    const root = { filter: "", children: new Map() };
    retained.forEach((message) => (levelOf(root, message.address).retained = message));
    for (const flow of flows.filter(
      ({ kind, to }) => kind === "send" && `${to}/`.startsWith(below ? `topic://${below}/` : "topic://"),
    )) {
      const level = levelOf(root, flow.to);
      level.rate = (level.rate ?? 0) + flow.rate;
    }
    update(
      this.#tree,
      root.children.size
        ? h("div", { class: "tree" }, this.#levels(root))
        : empty(
            "No topic is in sight.",
            "A topic shows while it is busy, or has a retained message that you may read. ",
            h("a", { href: href("publish") }, "Publish to one"),
            ".",
          ),
      retained.length === MAX_RETAINED &&
        faint(`These are the first ${MAX_RETAINED} retained messages. Type a topic to see those below it.`),
    );
  }

  /** @param {Level} parent @returns {HTMLElement[]} */
  #levels(parent) {
    return [...parent.children]
      .sort(([one], [other]) => one.localeCompare(other, "en", { numeric: true }))
      .map(([given, level]) => {
        const name = given || "(empty)";
        const own =
          (level.retained || level.rate !== undefined) &&
          row(
            button(name, () => this.#listen(level.filter), { class: "link", title: `Tail ${level.filter}` }),
            level.rate !== undefined && badge("accent", rate(level.rate)),
            level.retained && preview(level.retained),
          );
        const below =
          level.children.size > 0 &&
          h(
            "details",
            { open: level.children.size <= MAX_UNFOLDED },
            h("summary", {}, `${name}/`),
            h(
              "ul",
              {},
              this.#levels(level).map((child) => h("li", {}, child)),
            ),
          );
        return h("div", {}, own, below);
      });
  }

  /** @param {string} filter */
  #listen(filter) {
    /** @type {HTMLInputElement} */ (this.#filter.control).value = filter;
    this.#tail.requestSubmit();
  }
}
