import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { age, topics } from "../format.js";
import { newDestination } from "../parts/actions.js";
import { queueRates } from "../parts/rates.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, empty, faint, href, Pager, slot, table } from "../parts/widgets.js";

/** @import { Queue } from "../types.js" */

const PAGE = 50;

export class Queues extends Screen {
  #list = slot();
  #pager = new Pager(() => this.refresh());
  #search = this.searchBox("Find a queue", () => this.#pager.reset());

  build() {
    return {
      title: "Queues",
      actions: [
        this.#search,
        button("New queue", () => newDestination("queue", "maxDeliveries=3"), { class: "primary" }),
      ],
      content: card("", this.#list),
    };
  }

  async load() {
    const match = this.#search.value;
    /** @type {{queues: Queue[], next?: string}} */
    const { queues, next } = await get(`/queues${query({ match, after: this.#pager.after, limit: PAGE })}`);
    const rates = await queueRates();
    update(
      this.#list,
      table(
        queues,
        {
          Name: ({ name, paused, kind }) => [
            h("a", { href: href("queue", { name }) }, name),
            " ",
            paused && badge("warn", "paused"),
            kind !== "ordinary" && badge("plain", kind),
          ],
          "#Ready": ({ status }) => status.ready,
          "#In flight": ({ status }) => status.inFlight,
          "#Delayed": ({ status }) => status.delayed,
          "#In": ({ name }) => rates.into(name),
          "#Out": ({ name }) => rates.outOf(name),
          "#Oldest": ({ status }) => (status.messages ? age(status.oldestAgeMillis) : faint("–")),
          "#Consumers": ({ status }) => status.consumers,
          Topics: (queue) => h("code", { class: "clip" }, topics(queue.topics)),
        },
        match
          ? empty("No queue has that in its name.", "Try a shorter text.")
          : empty(
              "There are no queues yet.",
              "A queue keeps each message until one consumer has handled it. Make one with New queue, or just send to a name.",
            ),
      ),
      this.#pager.controls(next),
    );
  }
}
