import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { age, rate, spelt, topics } from "../format.js";
import { newDestination } from "../parts/actions.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, clipped, empty, faint, href, Pager, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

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
        may("create-queues") && button("New queue", () => newDestination("queue"), { class: "primary" }),
      ],
      content: card("", this.#list),
    };
  }

  async load() {
    const match = this.#search.value;
    /** @type {{queues: Queue[], next?: string}} */
    const { queues, next } = await get(`/queues${query({ match, after: this.#pager.after, limit: PAGE })}`);

    update(
      this.#list,
      table(
        queues,
        {
          Name: ({ name, paused, kind }) => [
            h("a", { href: href("queue", { name }) }, spelt(name)),
            " ",
            paused && badge("warn", "paused"),
            kind !== "ordinary" && badge("plain", kind),
          ],
          "#Ready": ({ status }) => status.ready,
          "#In flight": ({ status }) => status.inFlight,
          "#Delayed": ({ status }) => status.delayed,
          "#In": ({ status }) => rate(status.arrivalRate),
          "#Out": ({ status }) => rate(status.deliveryRate),
          "#Oldest": ({ status }) => (status.messages ? age(status.oldestAgeMillis) : faint("–")),
          "#Consumers": ({ status }) => status.consumers,
          Topics: (queue) => clipped(topics(queue.topics)),
        },
        match
          ? empty("No queue has that in its name.", "Try a shorter text.")
          : empty(
              may("monitor") ? "There are no queues yet." : "You have rights on no queue that exists.",
              "A queue keeps each message until one consumer has handled it. A send to a new name creates one.",
            ),
      ),
      this.#pager.controls(next),
    );
  }
}
