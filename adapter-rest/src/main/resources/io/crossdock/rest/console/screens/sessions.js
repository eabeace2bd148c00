import { get, query, url } from "../api.js";
import { h, update } from "../dom.js";
import { age, size, some, spelt, topics } from "../format.js";
import { remove } from "../parts/actions.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, clipped, empty, faint, href, Pager, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Queue } from "../types.js" */

const PAGE = 50;

/** By how the name of its queue begins: the tone, and what it is. */
const KINDS = Object.entries({
  "$mqtt/": ["mqtt", "MQTT session"],
  "$share/": ["mqtt", "shared"],
  "$jms/durable/": ["openwire", "JMS durable"],
  "$jms/shared/": ["openwire", "JMS shared"],
  "$bridge/": ["plain", "bridge"],
});

/** @param {string} name */
function kindOf(name) {
  const [prefix, [tone, label]] = KINDS.find(([start]) => name.startsWith(start)) ?? ["", ["plain", "subscription"]];
  return { tone, label, own: name.slice(prefix.length) };
}

/** What the broker keeps for clients while they are away. */
export class Sessions extends Screen {
  #list = slot();
  #pager = new Pager(() => this.refresh());
  #search = this.searchBox("Find a client id", () => this.#pager.reset());

  build() {
    return { title: "Sessions and subscriptions", actions: this.#search, content: card("", this.#list) };
  }

  async load() {
    const match = this.#search.value;
    /** @type {{queues: Queue[], next?: string}} */
    const { queues, next } = await get(`/sessions${query({ match, after: this.#pager.after, limit: PAGE })}`);
    update(
      this.#list,
      table(
        queues,
        {
          Name: ({ name }) => h("a", { href: href("queue", { name }) }, spelt(kindOf(name).own)),
          Kind: ({ name }) => badge(kindOf(name).tone, kindOf(name).label),
          "#Consumers": ({ status }) => status.consumers,
          "#Messages": ({ status }) => status.messages,
          "#Size": ({ status }) => size(status.sizeBytes),
          "#Oldest": ({ status }) => (status.messages ? age(status.oldestAgeMillis) : faint("–")),
          "#Dropped": ({ status }) => status.dropped,
          "Subscribes to": (queue) => clipped(topics(queue.topics)),
          _Actions: ({ name }) =>
            may("administer") &&
            !name.startsWith("$bridge/") &&
            button("End", () => this.#end(name), { class: "danger" }),
        },
        next
          ? empty("This stretch has only other queues of the broker's.", "Go on to the next.")
          : empty(
              match ? "None has that in its name." : "There are none.",
              "A persistent MQTT session, or a durable or shared subscription, keeps messages for a client that is away.",
            ),
      ),
      this.#pager.controls(next),
    );
  }

  /** @param {string} name */
  async #end(name) {
    await remove(
      url`/queues/${name}`,
      spelt(name),
      ({ status }) =>
        `Its subscriptions end, and ${some(status.messages, "message")} go for good. A client that is reading it is cut off.`,
    );
    await this.refresh();
  }
}
