import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { assignments, some, spelt, splitAddress } from "../format.js";
import { create, remove } from "../parts/actions.js";
import { ask, confirm, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { addressLink, badge, button, card, empty, href, Pager, pairs, slot, table } from "../parts/widgets.js";
import { may, rightsTo } from "../user.js";

/** @import { Binding, Exchange } from "../types.js" */

const PAGE = 50;
const TYPES = ["topic", "direct", "fanout", "headers", "x-consistent-hash", "x-delayed-message"];

/** @param {string} name */
const link = (name) => h("a", { href: href("exchange", { name }) }, spelt(name));

/** @param {string} placeholder */
const argumentsField = (placeholder) =>
  field("Arguments", "given", { rows: 2, placeholder, hint: "One name=value on each line." });

function newExchange() {
  const fields = [
    field("Name", "name", { required: true }),
    field("Type", "type", { options: TYPES }),
    argumentsField("alternate-exchange=spill"),
  ];
  return ask("New exchange", fields, "Create", async ({ name, type, given }) => {
    await create(url`/exchanges/${name}`, { type, arguments: assignments(given) });
    location.hash = href("exchange", { name });
    return `Created the exchange ${name}.`;
  });
}

export class Exchanges extends Screen {
  #list = slot();
  #pager = new Pager(() => this.refresh());
  #search = this.searchBox("Find an exchange", () => this.#pager.reset());

  build() {
    const actions = [
      this.#search,
      may("create-exchanges") && button("New exchange", newExchange, { class: "primary" }),
    ];
    return { title: "Exchanges", actions, content: card("", this.#list) };
  }

  async load() {
    const wanted = query({ match: this.#search.value, after: this.#pager.after, limit: PAGE });
    /** @type {{exchanges: Exchange[], next?: string}} */
    const { exchanges, next } = await get(`/exchanges${wanted}`);
    update(
      this.#list,
      table(
        exchanges,
        {
          Name: ({ name, internal }) => [link(name), " ", internal && badge("plain", "internal")],
          Type: ({ type }) => type,
          Alternate: ({ alternate }) => alternate && link(alternate),
          "#Bindings": ({ bindingCount }) => bindingCount,
        },
        empty("No exchange was found.", "An exchange routes what RabbitMQ's clients publish."),
      ),
      this.#pager.controls(next),
    );
  }
}

export class ExchangeDetail extends Screen {
  #name = this.parameters.get("name") ?? "";
  #path = url`/exchanges/${this.#name}`;
  #actions = h("span", { class: "row" });
  #content = slot();

  build() {
    return { title: `exchange://${spelt(this.#name)}`, actions: this.#actions, content: this.#content };
  }

  async load() {
    /** @type {[Exchange, Set<import("../types.js").Right>]} */
    const [exchange, rights] = await Promise.all([get(this.#path), rightsTo(`exchange://${this.#name}`)]);
    const { type, internal, autoDelete, mount, arguments: given = {}, bindings = [] } = exchange;
    // A binding reads from the exchange, and changes what it leads to.
    const binds = rights.has("receive") && may("create-queues", "create-logs", "create-exchanges");
    const deletes = rights.has("manage") && !this.#name.startsWith("amq.");
    update(this.#actions, deletes && button("Delete exchange", () => this.#delete(), { class: "danger" }));
    const facts = { type, internal, autoDelete, ...(mount !== undefined && { topics: `${mount && `${mount}/`}#` }) };
    const byName = this.#name === "amq.default";
    update(
      this.#content,
      card("Definition", pairs(Object.entries({ ...facts, ...given }))),
      card(
        "Bindings",
        table(
          bindings,
          {
            To: ({ to }) => (to.startsWith("exchange://") ? link(splitAddress(to).name) : addressLink(to)),
            Key: ({ key }) => h("code", {}, spelt(key)),
            Headers: ({ headers, match }) => headers && [`${match} of `, h("code", {}, JSON.stringify(headers))],
            _Actions: (binding) => binds && button("Unbind", () => this.#unbind(binding), { class: "danger" }),
          },
          empty("Nothing is bound.", byName && "This exchange reaches every queue and log by its name."),
        ),
        binds && !byName && button("Bind", () => this.#bind()),
      ),
    );
  }

  async #bind() {
    const fields = [
      field("To", "to", { required: true, placeholder: "queue://orders, log://sales or exchange://audit" }),
      field("Key", "key", { placeholder: "order.#", hint: "For a consistent-hash exchange, a weight." }),
      argumentsField("x-match=any"),
    ];
    await ask(`Bind to ${this.#name}`, fields, "Bind", async ({ to, key, given }) => {
      await send("POST", `${this.#path}/bindings`, { to, key, arguments: assignments(given) });
      return `Bound ${to}.`;
    });
    await this.refresh();
  }

  /** @param {Binding} binding */
  async #unbind({ id, to }) {
    await confirm(`Unbind ${to}?`, "It gets no more messages by this binding, and keeps those it has.", "Unbind", () =>
      send("DELETE", this.#path + url`/bindings/${id}`).then(() => `Unbound ${to}.`),
    );
    await this.refresh();
  }

  async #delete() {
    const consequence = (/** @type {Exchange} */ { bindings = [] }) =>
      `It goes with its ${some(bindings.length, "binding")}, and publishes to it will fail.`;
    if (await remove(this.#path, `the exchange ${this.#name}`, consequence)) location.hash = href("exchanges");
  }
}
