import { get, url } from "../api.js";
import { h, update } from "../dom.js";
import { assignments, text } from "../format.js";
import { checkOut, create, remove } from "../parts/actions.js";
import { ask, field, sideBySide } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { button, card, empty, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Ability, Policy } from "../types.js" */
/** @typedef {{path: string, title: string, noun: string, needs: Ability, purpose: string}} Kind */

const TARGETS = ["all", "queues", "classic_queues", "quorum_queues", "streams", "exchanges"];

/** @type {Kind[]} */
const KINDS = [
  {
    path: "policies",
    title: "Policies",
    noun: "policy",
    needs: "administer",
    purpose: "A policy gives settings to every queue, stream or exchange whose name matches, now or later.",
  },
  {
    path: "operator-policies",
    title: "Operator policies",
    noun: "operator policy",
    needs: "administer-broker",
    purpose: "An operator policy sets limits that no declare and no other policy can widen.",
  },
];

/** @param {Policy["definition"]} definition */
const linesOf = (definition) => Object.entries(definition).map(([key, value]) => `${key}=${text(value)}`);

export class Policies extends Screen {
  #lists = slot();

  build() {
    return { title: "Policies", content: this.#lists };
  }

  async load() {
    const answers = await Promise.all(KINDS.map(({ path }) => get(`/${path}`)));
    update(
      this.#lists,
      KINDS.map((kind, index) => this.#list(kind, answers[index].policies)),
    );
  }

  /** @param {Kind} kind @param {Policy[]} policies */
  #list(kind, policies) {
    const allowed = may(kind.needs);
    const columns = /** @type {Record<string, (policy: Policy) => import("../dom.js").Content>} */ ({
      Name: ({ name }) => name,
      Pattern: ({ pattern }) => h("code", {}, pattern),
      "Applies to": (policy) => policy["apply-to"],
      "#Priority": ({ priority }) => priority,
      Definition: ({ definition }) => linesOf(definition).map((line) => h("p", {}, h("code", {}, line))),
      _Actions: ({ name }) =>
        allowed && [
          button("Edit", () => this.#edit(kind, name)),
          " ",
          button("Delete", () => this.#delete(kind, name), { class: "danger" }),
        ],
    });
    return card(
      kind.title,
      table(policies, columns, empty("There are none.", kind.purpose)),
      allowed && button(`New ${kind.noun}`, () => this.#edit(kind)),
    );
  }

  /** @param {Kind} kind @param {string} [name] */
  async #edit({ path, noun }, name) {
    const old = name === undefined ? undefined : await checkOut(url`/${path}/${name}`);
    /** @type {Policy} */
    const current = old?.current ?? { pattern: "", priority: 0, definition: {} };
    const fields = [
      !old && field("Name", "name", { required: true }),
      field("Pattern", "pattern", {
        value: current.pattern,
        placeholder: "^orders\\.",
        hint: "A regular expression over names.",
      }),
      sideBySide(
        field("Applies to", "target", { options: TARGETS, value: current["apply-to"] }),
        field("Priority", "priority", {
          value: String(current.priority),
          title: "Of those that match, only the highest acts.",
        }),
      ),
      field("Definition", "definition", {
        rows: 4,
        required: true,
        value: linesOf(current.definition).join("\n"),
        placeholder: "max-length=10000\nmessage-ttl=60000",
        hint: "One key=value on each line, with RabbitMQ's keys. Times are in milliseconds.",
      }),
    ];
    await ask(old ? `Edit ${name}` : `New ${noun}`, fields, "Save", async (values) => {
      // A value that was left alone keeps its type, such as a list.
      const definition = Object.entries(assignments(values.definition)).map(([key, typed]) => [
        key,
        typed === text(current.definition[key]) ? current.definition[key] : typed,
      ]);
      const { pattern, priority, target } = values;
      const policy = { pattern, priority, "apply-to": target, definition: Object.fromEntries(definition) };
      await (old ? old.change("PUT", policy) : create(url`/${path}/${values.name}`, policy));
      return `Saved the ${noun} ${name ?? values.name}.`;
    });
    await this.refresh();
  }

  /** @param {Kind} kind @param {string} name */
  async #delete({ path, noun }, name) {
    await remove(url`/${path}/${name}`, `the ${noun} ${name}`, () => "What it matches goes back to its own settings.");
    await this.refresh();
  }
}
