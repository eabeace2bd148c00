import { get, query, url } from "../api.js";
import { h, update } from "../dom.js";
import { count, size, some } from "../format.js";
import { checkOut, create, remove } from "../parts/actions.js";
import { ask, field, sideBySide } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { SettingsForm } from "../parts/settings.js";
import { badge, button, card, empty, faint, Pager, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Namespace, Self, Share } from "../types.js" */

const PAGE = 50;

/** Empty if it is not set. @param {Namespace | undefined} namespace @param {string} name */
const quota = (namespace, name) => (parseInt(namespace?.[name] ?? "") ? String(namespace?.[name]) : "");

/** @param {number} used @param {string} limit empty for none */
const within = (used, limit) => [count(used), limit && faint(` of ${count(Number(limit))}`)];

/** @param {number} usedBytes @param {number} limitBytes */
const bytes = (usedBytes, limitBytes) => [size(usedBytes), limitBytes > 0 && faint(` of ${size(limitBytes)}`)];

/** Namespaces, and the shares between them. */
export class Namespaces extends Screen {
  #lists = slot();
  #pager = new Pager(() => this.refresh());
  #search = this.searchBox("Find a namespace", () => this.#pager.reset());

  build() {
    return { title: "Namespaces and shares", actions: this.#search, content: this.#lists };
  }

  async load() {
    /** @type {[{namespaces: Namespace[], next?: string}, {shares: Share[]}, Self]} */
    const [{ namespaces, next }, { shares }, self] = await Promise.all([
      get(`/namespaces${query({ match: this.#search.value, after: this.#pager.after, limit: PAGE })}`),
      get("/shares"),
      get("/self"),
    ]);
    const list = table(
      namespaces,
      {
        Name: ({ name, description }) => [name, description && h("p", { class: "faint" }, description)],
        "#Queues and logs": (each) => within(each.status.queues + each.status.logs, quota(each, "maxDestinations")),
        "#Connections": (each) => within(each.status.connections, quota(each, "maxConnections")),
        "#Disk": ({ status }) => bytes(status.diskBytes, status.diskLimitBytes),
        "#Memory": ({ status }) =>
          status.memoryLimitBytes ? bytes(status.memoryBytes, status.memoryLimitBytes) : faint("–"),
        "#Rate limit": (each) => (quota(each, "maxRate") ? `${each.maxRate}/s` : faint("–")),
        _Actions: (each) =>
          self.administersBroker && [
            button("Quotas", () => this.#edit(each.name)),
            " ",
            each.name !== "default" && button("Delete", () => this.#delete(each.name), { class: "danger" }),
          ],
      },
      empty("There is none to show.", "The list has those that you monitor or administer."),
    );
    update(
      this.#lists,
      card(
        "Namespaces",
        [h("div", {}, list), this.#pager.controls(next)],
        [
          faint("Connections and memory are this node's"),
          self.administersBroker && button("New namespace", () => this.#edit()),
        ],
      ),
      card(
        "Shares",
        table(
          shares,
          {
            Name: (share) => share.name,
            From: (share) => [`${share.from} `, h("code", {}, share.address)],
            To: (share) => [`${share.to} `, h("code", {}, share.as)],
            Rights: (share) => share.rights?.map((right) => [badge("accent", right), " "]) ?? faint("shown"),
            _Actions: (share) => may("administer") && button("Delete", () => this.#unshare(share), { class: "danger" }),
          },
          empty("Nothing is shared.", "A share shows topics in another namespace, or lends it a queue or a log."),
        ),
        may("administer") && self.namespaces.length > 1 && button("New share", () => this.#share(self)),
      ),
    );
  }

  /** @param {Promise<unknown>} dialog */
  async #after(dialog) {
    await dialog;
    window.dispatchEvent(new Event("namespaces-changed"));
    await this.refresh();
  }

  /** @param {string} [name] */
  async #edit(name) {
    const old = name === undefined ? undefined : await checkOut(url`/namespaces/${name}`);
    const settings = await SettingsForm.of("namespaces", old?.current);
    const fields = [!old && field("Name", "name", { required: true }), settings.fields()];
    return this.#after(
      ask(old ? `Quotas of ${name}` : "New namespace", fields, "Save", async (values) => {
        const quotas = { ...old?.current, ...settings.changes(values) };
        await (old ? old.change("PUT", quotas) : create(url`/namespaces/${values.name}`, quotas));
        return `Saved the namespace ${name ?? values.name}.`;
      }),
    );
  }

  /** @param {string} name */
  async #delete(name) {
    const { current, change } = await checkOut(url`/namespaces/${name}`);
    const { status } = current;
    const holds = `${some(status.queues, "queue")}, ${some(status.logs, "log")}, ${size(status.diskBytes)} of messages`;
    const fields = [
      h("p", {}, `Its clients are closed. It goes for good, with its ${holds}, and its users, roles and shares.`),
      field("Type its name to confirm", "typed", { required: true }),
    ];
    const erase = async (/** @type {Record<string, string>} */ { typed }) => {
      if (typed !== name) throw new Error("That is not its name.");
      await change("DELETE", undefined, "?force=true");
      return `Deleted the namespace ${name}.`;
    };
    return this.#after(ask(`Delete the namespace ${name}?`, fields, "Delete", erase, true));
  }

  /** @param {Self} self */
  #share({ namespace, namespaces }) {
    const fields = [
      field("Name", "name", { required: true }),
      sideBySide(
        field("From", "from", { options: namespaces, value: namespace }),
        field("Address there", "address", { required: true, placeholder: "topic://sales/#" }),
      ),
      sideBySide(
        field("To", "to", { options: namespaces, value: namespaces.find((other) => other !== namespace) }),
        field("Under the address", "as", { placeholder: "the same" }),
      ),
      field("Rights", "rights", {
        options: ["send", "receive", "send and receive"],
        hint: "For a queue or a log. Topics are only shown.",
      }),
    ];
    return this.#after(
      ask("New share", fields, "Create", async ({ name, as, rights, ...share }) => {
        const lent = share.address.startsWith("topic://") ? undefined : rights.split(" and ");
        await create(url`/shares/${name}`, { ...share, as: as || undefined, rights: lent });
        return `Created the share ${name}.`;
      }),
    );
  }

  /** @param {Share} share */
  #unshare({ name }) {
    return this.#after(
      remove(
        url`/shares/${name}`,
        `the share ${name}`,
        ({ to, as }) => `The namespace ${to} loses ${as}. No message is deleted.`,
      ),
    );
  }
}
