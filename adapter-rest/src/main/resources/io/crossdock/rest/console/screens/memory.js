import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { count, size } from "../format.js";
import { disconnectButton } from "../parts/actions.js";
import { Screen } from "../parts/screen.js";
import { badge, card, client, empty, faint, gauge, slot, table } from "../parts/widgets.js";

/** @import { Connection, MemoryUse } from "../types.js" */

const MAX_HOLDERS = 20;

/** @type {Record<string, string>} */
const HOLDS = {
  input: "Frames being read, and unconfirmed publishes",
  logins: "What clients send before they log in",
  output: "Reads from the disk, and unsent output",
  windows: "What queues may send without asking",
  deliveries: "The bookkeeping of unsettled deliveries",
  bridges: "The messages of bridges and webhooks",
  transactions: "What open transactions have sent",
  definitions: "Connections, sessions, queues and their indexes",
};

/** @param {MemoryUse | undefined} use */
const usage = (use) =>
  use && [
    gauge(use.usedBytes, use.limitBytes),
    h("span", { class: "whole" }, size(use.usedBytes), faint(` of ${size(use.limitBytes)} `)),
    use.waiting > 0 && badge("warn", `${count(use.waiting)} waiting`),
  ];

export class Memory extends Screen {
  #lists = slot();

  build() {
    return { title: "Memory", content: this.#lists };
  }

  async load() {
    /** @type {{connections: Connection[], memory: MemoryUse[]}} */
    const { connections, memory } = await get(`/connections${query({ order: "memory", limit: MAX_HOLDERS })}`);
    const holders = connections.filter((each) => each.memoryBytes > 0);
    const byNode = [...Map.groupBy(memory, (use) => use.node)].map(([node, parts]) => [
      `Node ${node}`,
      (/** @type {string} */ part) => usage(parts.find((use) => use.part === part)),
    ]);
    update(
      this.#lists,
      card(
        "Memory budget",
        table(
          [...new Set(memory.map((use) => use.part))],
          {
            Part: (part) => [h("p", {}, part), h("small", { class: "faint" }, HOLDS[part])],
            ...Object.fromEntries(byNode),
          },
          empty("No node has answered.", "Each node that serves has a budget of its own."),
        ),
        faint("When a part is used up, work waits or is refused"),
      ),
      card(
        "Who holds most",
        table(
          holders,
          {
            Client: (each) => [client(each.client), " ", each.waitsForMemory && badge("warn", "waits for memory")],
            User: (each) => each.client.user,
            "#Node": (each) => each.client.node,
            "#Memory": (each) => size(each.memoryBytes),
            "#Unsent": (each) => size(each.unsentBytes),
            _Actions: (each) => disconnectButton(each.client, () => this.refresh()),
          },
          empty("No client holds any memory.", "One that sends or receives faster than it is served will show here."),
        ),
        faint(holders.length === MAX_HOLDERS ? `The first ${MAX_HOLDERS} in this namespace` : "In this namespace"),
      ),
    );
  }
}
