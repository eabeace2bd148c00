import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { assignments, some, splitAddress } from "../format.js";
import { create } from "../parts/actions.js";
import { ask, confirm, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { addressLink, badge, button, card, empty, href, Pager, pairs, slot, table } from "../parts/widgets.js";

/** @import { Binding, Exchange } from "../types.js" */

const PAGE = 50;
const TYPES = ["topic", "direct", "fanout", "headers", "x-consistent-hash", "x-delayed-message"];

/** @param {string} name */
const link = (name) => h("a", { href: href("exchange", { name }) }, name);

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
    const actions = [this.#search, button("New exchange", newExchange, { class: "primary" })];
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
  #content = slot();

  build() {
    const remove =
      !this.#name.startsWith("amq.") && button("Delete exchange", () => this.#delete(), { class: "danger" });
    return { title: this.#name, actions: remove, content: this.#content };
  }

  async load() {
    /** @type {Exchange} */
    const { type, internal, autoDelete, mount, arguments: given = {}, bindings = [] } = await get(this.#path);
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
            Key: ({ key }) => h("code", {}, key),
            Headers: ({ headers, match }) => headers && [`${match} of `, h("code", {}, JSON.stringify(headers))],
            _Actions: (binding) => button("Unbind", () => this.#unbind(binding), { class: "danger" }),
          },
          empty("Nothing is bound.", byName && "This exchange reaches every queue and log by its name."),
        ),
        !byName && button("Bind", () => this.#bind()),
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
    const { bindings } = await get(this.#path);
    const consequence = `Its ${some(bindings.length, "binding")} go with it, and publishes to it will fail.`;
    await confirm(`Delete the exchange ${this.#name}?`, consequence, "Delete", async () => {
      await send("DELETE", this.#path);
      location.hash = href("exchanges");
      return `Deleted the exchange ${this.#name}.`;
    });
  }
}
