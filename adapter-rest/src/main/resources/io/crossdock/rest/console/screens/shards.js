import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { size, some, sum } from "../format.js";
import { ask, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { button, card, gauge, notice, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";
import { leaderOf } from "./nodes.js";

/** @import { Cluster, Spread } from "../types.js" */

/** @param {Spread} spread */
function verdict({ done, slotsLeft, queuesLeft, copiedBytes, problem }) {
  if (done) return notice("good", "Nothing is moving, or due to.");
  return notice(
    problem ? "warn" : "accent",
    h("strong", {}, `Still to move: ${some(slotsLeft, "slot")} and ${some(queuesLeft, "queue")}.`),
    h("p", {}, `The move that is under way has copied ${size(copiedBytes)}. More queues may follow the slots.`),
    problem && h("p", {}, `The last move was given up, and will be tried again: ${problem}`),
  );
}

/** How the work is spread over the shards, and the moves that even it out. */
export class Shards extends Screen {
  #actions = h("span", { class: "row" });
  #lists = slot();

  build() {
    return { title: "Shards", actions: this.#actions, content: this.#lists };
  }

  async load() {
    /** @type {[Spread, Cluster]} */
    const [spread, cluster] = await Promise.all([get("/cluster/shards"), get("/cluster")]);
    update(
      this.#actions,
      may("administer-broker") && [
        button("Move a queue", () => this.#move(spread.shards)),
        button("Add shards", () => this.#add(spread.shards), { class: "primary" }),
      ],
    );
    const all = sum(spread.slots, (slots) => slots);
    // The cluster lists the definitions first, and lists a new shard only once it has started.
    const shards = spread.slots.map((slots, index) => ({ index, slots, state: cluster.shards.at(index + 1) }));
    update(
      this.#lists,
      verdict(spread),
      card(
        "Slots",
        table(
          shards,
          {
            Shard: ({ index }) => index,
            Leader: ({ state }) => (state ? leaderOf(state) : "starting"),
            "#Replicas": ({ state }) => state?.replicas.length,
            "#Slots": ({ slots }) => slots,
            "Share of the names": ({ slots }) => [gauge(slots, all, "accent"), `${((100 * slots) / all).toFixed(1)}%`],
          },
          null,
        ),
      ),
    );
  }

  /** @param {number} shards */
  async #add(shards) {
    const hint = `There are ${shards}. Shards cannot be taken away again. Queues and sessions move to the new ones while their clients go on.`;
    const count = field("How many in all", "count", {
      type: "number",
      min: shards + 1,
      value: String(shards + 1),
      required: true,
      hint,
    });
    await ask("Add shards", count, "Add", async (values) => {
      await send("POST", `/cluster/shards${query(values)}`);
      return `There are to be ${values.count} shards. This page shows the moves.`;
    });
    await this.refresh();
  }

  /** @param {number} shards */
  async #move(shards) {
    const fields = [
      field("Queue", "name", { required: true }),
      field("To the shard", "shard", {
        options: Array.from({ length: shards }, (_, index) => String(index)),
        hint: "It then stays there, even when shards are added.",
      }),
    ];
    await ask("Move a queue", fields, "Move", async ({ name, shard }) => {
      await send("POST", url`/queues/${name}/move?shard=${shard}`);
      return `queue://${name} is to be on shard ${shard}. This page shows the move.`;
    });
    await this.refresh();
  }
}
