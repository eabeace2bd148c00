import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { clock, count, logPlace, size, spelt, sum } from "../format.js";
import { definitionCard, deleteDestination, tryLinks } from "../parts/actions.js";
import { Feed } from "../parts/feed.js";
import { ask, field, form, sideBySide, valuesOf } from "../parts/forms.js";
import { keyOf, preview } from "../parts/message.js";
import { Screen } from "../parts/screen.js";
import { button, card, empty, faint, notice, Pager, protocol, slot, table } from "../parts/widgets.js";
import { rightsTo } from "../user.js";

/** @import { Group, Log, Message } from "../types.js" */

/** @typedef {{group: Group, place?: {partition: number, nextOffset?: number, unsettled: number, lag: number}}} GroupRow */

const PAGE = 20;
const STARTS = "earliest, latest, an offset, a time such as 14:05:30 or 2030-01-31 14:05, or a time ago such as 15m";

/** @param {Message[]} records @param {import("../dom.js").Content} ifNone */
function recordTable(records, ifNone) {
  return table(
    records,
    {
      "#Partition": (record) => record.partition,
      "#Offset": (record) => record.offset,
      Time: (record) => h("span", { class: "faint whole" }, clock(record.timestamp)),
      "Sent to": (record) => spelt(record.address),
      Key: keyOf,
      Body: preview,
    },
    ifNone,
  );
}

export class LogDetail extends Screen {
  #name = this.parameters.get("name") ?? "";
  #path = url`/logs/${this.#name}`;
  #actions = h("span", { class: "row" });
  #status = h("div", { class: "columns wide" });
  #settings = slot();
  #records = slot();
  #reader = slot();
  #pager = new Pager(() => this.#read());
  /** @type {Record<string, string>} */
  #wanted = {};
  /** The groups whose partitions are shown. @type {Set<string>} */
  #unfolded = new Set();
  /** @type {boolean | undefined} */
  #mayRead;

  build() {
    return {
      title: `log://${this.#name}`,
      actions: this.#actions,
      content: [this.#status, this.#reader, this.#settings],
    };
  }

  #viewer() {
    const viewer = form(
      [
        field("From", "from", { title: STARTS, placeholder: "an offset, 14:05:30 or 15m" }),
        field("Partition", "partition", { placeholder: "all" }),
        field("Selector", "selector", { placeholder: `"$.total" > 100` }),
      ],
      "Read",
      (values) => {
        this.#wanted = { ...values, from: logPlace(values.from) };
        this.#pager.reset();
        return this.#read();
      },
      { inline: true, after: button("Follow", () => this.#follow(valuesOf(viewer))) },
    );
    this.#read();
    return [viewer, this.#records];
  }

  async load() {
    const address = `log://${this.#name}`;
    /** @type {[Log, {groups: Group[]}, Set<import("../types.js").Right>]} */
    const [log, { groups }, rights] = await Promise.all([
      get(this.#path),
      get(`${this.#path}/groups`),
      rightsTo(address),
    ]);
    const { partitions } = log.status;
    const rows = await Promise.all(groups.map((group) => this.#rowsOf(group)));
    const remove = () => deleteDestination("log", this.#name, () => "records and groups");
    update(
      this.#actions,
      tryLinks(address, rights.has("send") && log.mirror !== "on"),
      rights.has("manage") && button("Delete log", remove, { class: "danger" }),
    );
    update(
      this.#status,
      card(
        "Partitions",
        table(
          partitions,
          {
            Partition: (each) => each.partition,
            "#First offset": (each) => each.startOffset,
            "#Next offset": (each) => each.endOffset,
            "#Size": (each) => size(each.sizeBytes),
            ...(partitions.some((each) => each.localBytes < each.sizeBytes) && {
              "#On the nodes": (each) => size(each.localBytes),
            }),
          },
          null,
        ),
        faint(log.mirror === "on" && "A read-only mirror, ", size(sum(partitions, (each) => each.sizeBytes))),
      ),
      card("Groups", this.#groups(rows.flat())),
    );
    if (this.#mayRead !== rights.has("receive")) {
      this.#mayRead = rights.has("receive");
      const refusal = faint("Reading them needs the right to receive from this log.");
      this.#reader.replaceChildren(card("Records", this.#mayRead ? this.#viewer() : refusal));
    }
    update(
      this.#settings,
      definitionCard("log", log, rights.has("manage"), () => this.refresh()),
    );
  }

  /** @param {Group} group @returns {Promise<GroupRow[]>} */
  async #rowsOf(group) {
    /** @type {GroupRow["place"][]} */
    const places = this.#unfolded.has(group.name)
      ? (await get(this.#path + url`/groups/${group.name}/partitions`)).partitions
      : [];
    return [{ group }, ...places.map((place) => ({ group, place }))];
  }

  /** @param {GroupRow[]} rows */
  #groups(rows) {
    const toggle = (/** @type {string} */ name) => () => {
      if (!this.#unfolded.delete(name)) this.#unfolded.add(name);
      return this.refresh();
    };
    return table(
      rows,
      {
        Group: ({ group: { name, kind }, place }) =>
          place
            ? h(
                "span",
                { class: "indented" },
                `partition ${place.partition} `,
                faint(place.nextOffset === undefined ? "not begun" : `at ${count(place.nextOffset)}`),
              )
            : [
                button(spelt(name), toggle(name), {
                  class: "link branch",
                  "aria-expanded": String(this.#unfolded.has(name)),
                }),
                " ",
                protocol(kind),
              ],
        "#Lag": ({ group, place }) => (place ?? group).lag,
        "#Unsettled": ({ group, place }) => (place ?? group).unsettled,
        "#Readers": ({ group, place }) => !place && group.readers,
        _Actions: ({ group, place }) =>
          group.mayChange && button("Rewind", () => this.#rewind(group.name, place?.partition)),
      },
      empty(
        "No group reads this log.",
        "A Kafka consumer group, or a reader of ",
        h("code", {}, `$log/${this.#name};group=NAME`),
        ", will show here with its lag.",
      ),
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
  #follow({ from, partition, selector }) {
    const wanted = query({ from: logPlace(from), partition, selector });
    this.#following?.abort();
    this.#following = new AbortController();
    /** @type {Feed<Message>} */
    const feed = new Feed((records) =>
      recordTable(records.toReversed(), empty("Nothing has been appended yet.", "New records show here as they come.")),
    );
    this.#records.replaceChildren(feed.element);
    feed.start(
      `${this.#path}/events${wanted}`,
      from ? `Following from ${from}` : "Following",
      AbortSignal.any([this.signal, this.#following.signal]),
    );
  }

  /** @param {string} group @param {number} [partition] */
  async #rewind(group, partition) {
    const fields = [
      h("p", {}, "Its readers will get records again, or skip some."),
      sideBySide(
        field("To", "from", { required: true, value: "earliest" }),
        field("In the partition", "partition", { value: String(partition ?? ""), placeholder: "all" }),
      ),
      faint(`To takes ${STARTS}.`),
    ];
    await ask(
      `Rewind ${group}?`,
      fields,
      "Rewind",
      async (values) => {
        const wanted = query({ ...values, from: logPlace(values.from) });
        const { lag } = await send("POST", this.#path + url`/groups/${group}/rewind` + wanted);
        return `The lag of ${group} is now ${count(lag)}.`;
      },
      true,
    );
    await this.refresh();
  }
}
