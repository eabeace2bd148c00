import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { size, sum, topics } from "../format.js";
import { newDestination } from "../parts/actions.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, clipped, empty, href, Pager, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Log } from "../types.js" */

const PAGE = 50;

export class Logs extends Screen {
  #list = slot();
  #pager = new Pager(() => this.refresh());
  #search = this.searchBox("Find a log", () => this.#pager.reset());

  build() {
    return {
      title: "Logs",
      actions: [
        this.#search,
        may("create-logs") && button("New log", () => newDestination("log"), { class: "primary" }),
      ],
      content: card("", this.#list),
    };
  }

  async load() {
    const match = this.#search.value;
    /** @type {{logs: Log[], next?: string}} */
    const { logs, next } = await get(`/logs${query({ match, after: this.#pager.after, limit: PAGE })}`);
    update(
      this.#list,
      table(
        logs,
        {
          Name: ({ name, mirror }) => [
            h("a", { href: href("log", { name }) }, name),
            " ",
            mirror === "on" && badge("accent", "mirror"),
          ],
          "#Partitions": (log) => log.partitions,
          "#Offsets kept": (log) => sum(log.status.partitions, (each) => each.endOffset - each.startOffset),
          "#Size": (log) => size(sum(log.status.partitions, (each) => each.sizeBytes)),
          Topics: (log) => clipped(topics(log.topics)),
        },
        match
          ? empty("No log has that in its name.", "Try a shorter text.")
          : empty(
              may("monitor") ? "There are no logs yet." : "You have rights on no log that exists.",
              "A log keeps messages in order, for any reader to replay. Kafka's clients know it as a topic.",
            ),
      ),
      this.#pager.controls(next),
    );
  }
}
