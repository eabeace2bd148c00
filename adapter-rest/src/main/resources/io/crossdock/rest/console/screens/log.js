import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { clock, count, size, sum, topics } from "../format.js";
import { deleteDestination } from "../parts/actions.js";
import { Feed } from "../parts/feed.js";
import { ask, field, form, valuesOf } from "../parts/forms.js";
import { preview } from "../parts/message.js";
import { Screen } from "../parts/screen.js";
import { button, card, empty, faint, href, notice, Pager, pairs, protocol, slot, table } from "../parts/widgets.js";

/** @import { Group, Log, Message } from "../types.js" */

const PAGE = 20;
const STARTS = "earliest, latest, an offset, an ISO time, or a time ago such as 15m";

/** @param {Message[]} records @param {import("../dom.js").Content} ifNone */
function recordTable(records, ifNone) {
  return table(
    records,
    {
      "#Partition": (record) => record.partition,
      "#Offset": (record) => record.offset,
      Time: (record) => faint(clock(record.timestamp)),
      "Sent to": (record) => record.address,
      Key: (record) => h("code", { class: "clip" }, record.key),
      Body: preview,
    },
    ifNone,
  );
}

export class LogDetail extends Screen {
  #name = this.parameters.get("name") ?? "";
  #path = url`/logs/${this.#name}`;
  #status = h("div", { class: "columns wide" });
  #settings = slot();
  #records = slot();
  #pager = new Pager(() => this.#read());
  /** @type {Record<string, string>} */
  #wanted = {};

  build() {
    const viewer = form(
      [
        field("From", "from", { value: "earliest", title: STARTS, placeholder: STARTS }),
        field("Partition", "partition", { placeholder: "all" }),
        field("Selector", "selector", { placeholder: `"$.total" > 100` }),
      ],
      "Read",
      (values) => {
        this.#wanted = values;
        this.#pager.reset();
        return this.#read();
      },
      { inline: true, after: button("Follow", () => this.#follow(valuesOf(viewer))) },
    );
    this.#read();
    return {
      title: `log://${this.#name}`,
      actions: [
        h("a", { class: "button", href: href("publish", { address: `log://${this.#name}` }) }, "Publish"),
        h("a", { class: "button", href: href("trace", { filter: `log://${this.#name}` }) }, "Trace"),
        button("Delete log", () => deleteDestination("log", this.#name, "records and groups"), { class: "danger" }),
      ],
      content: [this.#status, card("Records", [viewer, this.#records]), this.#settings],
    };
  }

  async load() {
    /** @type {[Log, {groups: Group[]}]} */
    const [log, { groups }] = await Promise.all([get(this.#path), get(`${this.#path}/groups`)]);
    update(
      this.#status,
      card(
        "Partitions",
        table(
          log.status.partitions,
          {
            Partition: (each) => each.partition,
            "#First offset": (each) => each.startOffset,
            "#Next offset": (each) => each.endOffset,
            "#Size": (each) => size(each.sizeBytes),
          },
          null,
        ),
        faint(size(sum(log.status.partitions, (each) => each.sizeBytes))),
      ),
      card(
        "Groups",
        table(
          groups,
          {
            Group: (group) => [group.name, " ", protocol(group.kind)],
            "#Lag": (group) => group.lag,
            "#Unsettled": (group) => group.unsettled,
            "#Readers": (group) => group.readers,
            _Actions: (group) => button("Rewind", () => this.#rewind(group.name)),
          },
          empty(
            "No group reads this log.",
            "A Kafka consumer group, or a reader of ",
            h("code", {}, `$log/${this.#name};group=NAME`),
            ", will show here with its lag.",
          ),
        ),
      ),
    );
    update(
      this.#settings,
      card("Definition", [
        h(
          "p",
          {},
          log.topics.length
            ? ["It subscribes to ", h("code", {}, topics(log.topics))]
            : "It has no topic filters of its own.",
        ),
        h(
          "details",
          {},
          h("summary", {}, "All settings"),
          pairs(Object.entries(log).filter(([name, value]) => name !== "name" && typeof value !== "object")),
        ),
      ]),
    );
  }

  /** @type {AbortController | undefined} */
  #following;

  async #read() {
    this.#following?.abort();
    const { from, ...filters } = this.#wanted;
    const cursor = this.#pager.after;
    const shown = slot();
    try {
      const page = await get(
        `${this.#path}/records${query({ ...filters, ...(cursor ? { cursor } : { from }), limit: PAGE })}`,
      );
      update(
        shown,
        recordTable(
          page.records,
          page.more
            ? empty("Nothing in this stretch matches.", "Go on to the next.")
            : empty("There are no records from there on.", `From takes ${STARTS}.`),
        ),
        this.#pager.controls(page.more ? page.cursor : undefined),
      );
    } catch (error) {
      update(shown, notice("bad", /** @type {Error} */ (error).message));
    }
    if (this.#following) this.#records.replaceChildren();
    this.#following = undefined;
    update(this.#records, shown);
  }

  /** @param {Record<string, string>} values */
  #follow({ partition, selector }) {
    this.#following?.abort();
    this.#following = new AbortController();
    /** @type {Feed<Message>} */
    const feed = new Feed((records) =>
      recordTable(records.toReversed(), empty("Nothing has been appended yet.", "New records show here as they come.")),
    );
    this.#records.replaceChildren(feed.element);
    feed.start(
      `${this.#path}/events${query({ partition, selector })}`,
      "Following",
      AbortSignal.any([this.signal, this.#following.signal]),
    );
  }

  /** @param {string} group */
  async #rewind(group) {
    const fields = [
      h("p", {}, "Its readers will get records again, or skip some."),
      field("To", "from", { required: true, value: "earliest", hint: `${STARTS}.` }),
    ];
    await ask(
      `Rewind ${group}?`,
      fields,
      "Rewind",
      async ({ from }) => {
        const { lag } = await send("POST", this.#path + url`/groups/${group}/rewind?from=${from}`);
        return `The lag of ${group} is now ${count(lag)}.`;
      },
      true,
    );
    await this.refresh();
  }
}
