import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { ago, count, size } from "../format.js";
import { disconnectButton } from "../parts/actions.js";
import { Screen } from "../parts/screen.js";
import { badge, card, client, empty, faint, href, slot, table } from "../parts/widgets.js";

/** @import { Connection, Disconnect, MemoryUse } from "../types.js" */

/** @typedef {{connections: Connection[], total: number, memory: MemoryUse[]}} Page */

const PAGE = 100;
const MAX_HOLDERS = 7;
const MAX_DISCONNECTS = 50;

/** @param {MemoryUse[]} parts */
const budget = (parts) =>
  card(
    "Memory budget",
    table(
      parts,
      {
        Part: (each) => [each.part, " ", each.waiting > 0 && badge("warn", `${count(each.waiting)} waiting`)],
        "#Node": (each) => each.node,
        "#Used": (each) => size(each.usedBytes),
        "#Limit": (each) => size(each.limitBytes),
      },
      empty("No node has answered.", "Each node that serves has a budget of its own."),
    ),
  );

/** @param {Connection[]} largest */
const holders = (largest) =>
  card(
    "Who holds most",
    table(
      largest.filter((each) => each.memoryBytes > 0),
      {
        Client: (each) => client(each.client),
        "#Node": (each) => each.client.node,
        "#Memory": (each) => size(each.memoryBytes),
      },
      empty("No client holds any memory.", "One that sends or receives faster than it is served will show here."),
    ),
  );

export class Connections extends Screen {
  #lists = slot();
  #search = this.searchBox("Find a client");

  build() {
    return { title: "Connections", actions: this.#search, content: this.#lists };
  }

  async load() {
    const match = this.#search.value;
    /** @type {[Page, Page, {disconnects: Disconnect[]}]} */
    const [{ connections, total, memory }, largest, { disconnects }] = await Promise.all([
      get(`/connections${query({ match, limit: PAGE })}`),
      get(`/connections${query({ match, order: "memory", limit: MAX_HOLDERS })}`),
      get("/disconnects"),
    ]);
    const ended = disconnects.filter((each) =>
      Object.values(each.client).join("\n").toLowerCase().includes(match.toLowerCase()),
    );
    update(
      this.#lists,
      card(
        "Open",
        table(
          connections,
          {
            Client: (each) => [
              client(each.client),
              " ",
              each.tls && badge("good", "TLS"),
              each.blocked && badge("warn", "held back"),
              each.waitsForMemory && badge("warn", "waits for memory"),
            ],
            User: (each) => each.client.user,
            "#Node": (each) => each.client.node,
            "#Connected": (each) => ago(each.connectedAt),
            "#Subscriptions": (each) => each.subscriptions,
            "#Unsent": (each) => size(each.unsentBytes),
            _Actions: (each) => disconnectButton(each.client, () => this.refresh()),
          },
          empty(
            "No such client is connected.",
            "An HTTP client shows only during a request. ",
            h("a", { href: href("connect") }, "Connect a client"),
            ".",
          ),
        ),
        faint(total > connections.length ? `The oldest ${connections.length} of ${count(total)}` : count(total)),
      ),
      h("div", { class: "columns wide" }, budget(memory), holders(largest.connections)),
      card(
        "Recent disconnects",
        table(
          ended.slice(0, MAX_DISCONNECTS),
          {
            Client: (each) => client(each.client),
            User: (each) => each.client.user,
            "#Node": (each) => each.client.node,
            "#When": (each) => ago(each.at),
            Reason: (each) => [each.cause !== "client" && badge("warn", "by the broker"), ` ${each.reason}`],
          },
          empty("No connection has ended.", "When one does, the reason shows here."),
        ),
      ),
    );
  }
}
