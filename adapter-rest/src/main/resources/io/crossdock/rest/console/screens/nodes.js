import { get, Problem, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { count } from "../format.js";
import { confirm } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, faint, notice, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Cluster, Shard } from "../types.js" */

/** What is away, or else how much more the cluster can take. @param {Cluster} cluster */
function verdict({ shards, failuresTolerated, survivesZoneLoss }) {
  const away = shards.filter((shard) => shard.leader === 0).map((shard) => shard.name);
  if (away.length > 0) return notice("bad", `Not served, for lack of a leader: ${away.join(", ")}.`);
  if (failuresTolerated === 0) return notice("warn", "The cluster cannot take another failure.");
  const nodes = failuresTolerated === 1 ? "1 more node" : `${failuresTolerated} more nodes`;
  return notice("plain", `The cluster can lose ${nodes}${survivesZoneLoss ? ", or any one zone" : ""}.`);
}

/** @param {Shard["replicas"][number]} replica */
function replicaBadge({ node, state, lag }) {
  if (state === "caught-up") return badge("good", `node ${node}`);
  const how = state === "behind" ? `${count(lag)} behind` : state;
  return badge(state === "unreachable" ? "bad" : "warn", `node ${node}, ${how}`);
}

/** @param {Shard} shard */
export const leaderOf = (shard) =>
  shard.leader > 0 ? `node ${shard.leader}` : badge("bad", shard.majority ? "electing" : "no majority");

/** @param {Shard[]} shards */
function shardsCard(shards) {
  return card(
    "Replicas",
    table(
      shards,
      {
        Shard: (shard) => [shard.name, " ", shard.moving && badge("warn", "moving")],
        Leader: leaderOf,
        Replicas: (shard) => shard.replicas.map((replica) => [replicaBadge(replica), " "]),
        "#Can lose": (shard) => shard.failuresTolerated,
      },
      null,
    ),
  );
}

export class Nodes extends Screen {
  #lists = slot();

  build() {
    return { title: "Nodes", content: this.#lists };
  }

  async load() {
    /** @type {Cluster} */
    const cluster = await get("/cluster").catch((error) => {
      // A node that has stopped serving still tells how the shards stand.
      if (error instanceof Problem && error.fields.shards) update(this.#lists, shardsCard(error.fields.shards));
      throw error;
    });
    const alone = cluster.nodes.length === 1;
    update(
      this.#lists,
      !alone && verdict(cluster),
      card(
        "Members",
        table(
          cluster.nodes,
          {
            Node: ({ id, role }) => [
              `${id} `,
              id === cluster.self && badge("accent", "this one"),
              " ",
              role === "gateway" && badge("plain", role),
            ],
            State: ({ state, wish, replicas }) => [
              badge(state === "serving" ? "good" : state === "joining" ? "warn" : "bad", state),
              " ",
              wish !== "active" && badge("warn", wish),
              " ",
              replicas !== cluster.replicas && badge("warn", `asks for ${replicas} replicas`),
            ],
            Zone: (node) => node.zone || faint("–"),
            "Cluster address": (node) => node.address || faint("–"),
            HTTP: (node) => node.http,
            "#Leads": ({ id }) => cluster.shards.filter((shard) => shard.leader === id).length,
            "#Holds": ({ id }) =>
              cluster.shards.filter((shard) => shard.replicas.some((copy) => copy.node === id)).length,
            _Actions: ({ id, wish }) =>
              !alone &&
              may("administer-broker") &&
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
      shardsCard(cluster.shards),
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
