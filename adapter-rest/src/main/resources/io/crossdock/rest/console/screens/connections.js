import { get, query } from "../api.js";
import { h, update } from "../dom.js";
import { ago, count, size } from "../format.js";
import { disconnectButton } from "../parts/actions.js";
import { Screen } from "../parts/screen.js";
import { badge, card, client, empty, faint, href, Pager, slot, table } from "../parts/widgets.js";

/** @import { Connection, Disconnect } from "../types.js" */

const PAGE = 100;
const DISCONNECTS_PAGE = 20;

export class Connections extends Screen {
  #lists = slot();
  #pager = new Pager(() => this.refresh());
  #search = this.searchBox("Find a client", () => this.#pager.reset());

  build() {
    return { title: "Connections", actions: this.#search, content: this.#lists };
  }

  async load() {
    const match = this.#search.value;
    /** @type {[{connections: Connection[], total: number}, {disconnects: Disconnect[]}]} */
    const [{ connections, total }, { disconnects }] = await Promise.all([
      get(`/connections${query({ match, limit: PAGE })}`),
      get("/disconnects"),
    ]);
    const end = Number(this.#pager.after ?? 0) + DISCONNECTS_PAGE;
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
        faint(
          total > connections.length
            ? `The oldest ${connections.length} of ${count(total)}; search to see others`
            : count(total),
        ),
      ),

      card(
        "Recent disconnects",
        [
          h(
            "div",
            {},
            table(
              ended.slice(end - DISCONNECTS_PAGE, end),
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
          this.#pager.controls(end < ended.length ? String(end) : undefined),
        ],
        ended.length >= 100 && faint("Each node keeps the latest 100 by clients, and 100 by the broker"),
      ),
    );
  }
}
