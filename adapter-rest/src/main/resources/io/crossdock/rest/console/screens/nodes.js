import { get, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { count } from "../format.js";
import { confirm } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, faint, notice, slot, table } from "../parts/widgets.js";

/** @import { Cluster } from "../types.js" */

export class Nodes extends Screen {
  #lists = slot();

  build() {
    return { title: "Nodes", content: this.#lists };
  }

  async load() {
    /** @type {Cluster} */
    const cluster = await get("/cluster");
    const alone = cluster.nodes.length === 1;
    update(
      this.#lists,
      card(
        "Members",
        table(
          cluster.nodes,
          {
            Node: ({ id }) => [
              `${id} `,
              id === cluster.self && badge("accent", "this one"),
              " ",
              !alone && id === cluster.steward && badge("plain", "steward"),
            ],
            State: ({ state, wish }) => [
              badge(state === "serving" ? "good" : state === "joining" ? "warn" : "bad", state),
              " ",
              wish !== "active" && badge("warn", wish),
            ],
            "Cluster address": (node) => node.address || faint("–"),
            HTTP: (node) => node.http,
            "#Leads": ({ id }) => cluster.shards.filter((shard) => shard.leader === id).length,
            "#Holds": ({ id }) =>
              cluster.shards.filter((shard) => shard.replicas.some((copy) => copy.node === id)).length,
            _Actions: ({ id, wish }) =>
              !alone &&
              (wish === "active"
                ? button("Drain", () => this.#drain(id), { class: "danger" })
                : button("Resume", () => this.#wish(id, "resume"))),
          },
          null,
        ),
        faint(cluster.name),
      ),
      alone &&
        notice(
          "plain",
          h(
            "p",
            {},
            "This broker runs alone, so each message has one copy. Start three with ",
            h("code", {}, "--cluster HOST:PORT,..."),
            " to survive the loss of one.",
          ),
        ),
      card(
        "Shards",
        table(
          cluster.shards,
          {
            Shard: (shard) => [shard.name, " ", shard.moving && badge("warn", "moving")],
            Leader: (shard) => (shard.leader > 0 ? `node ${shard.leader}` : badge("bad", "none")),
            Copies: (shard) =>
              shard.replicas.map(({ node, lag }) => [
                badge(lag ? "warn" : "good", `node ${node}${lag > 0 ? `, ${count(lag)} behind` : ""}`),
                " ",
              ]),
          },
          null,
        ),
      ),
    );
  }

  /** @param {number} id @param {string} wish */
  async #wish(id, wish) {
    await send("POST", url`/cluster/nodes/${id}/${wish}`);
    await this.refresh();
  }

  /** @param {number} id */
  #drain(id) {
    return confirm(
      `Drain node ${id}?`,
      "The other nodes take over what it leads, so that it can be stopped.",
      "Drain",
      () => this.#wish(id, "drain").then(() => `Node ${id} is draining.`),
    );
  }
}
