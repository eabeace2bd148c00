// Forms for settings, made from the broker's own declarations of them.

import { get } from "../api.js";
import { h } from "../dom.js";
import { field } from "./forms.js";

/** @import { Declaration } from "../types.js" */
/** @import { Values } from "./forms.js" */

/** @type {Record<string, string>} */
const EXAMPLES = { size: "a size such as 64MiB", duration: "a time such as 30s or 7d", list: "with commas" };

/** The broker and its clients keep their own records in these. */
const NOT_FOR_PEOPLE = { logs: ["mirror", "stream", "declaredAs", "kafkaConfigs"] };

/** @type {Record<string, Declaration[]> | undefined} */
let declarations;

/** The fields of one kind's settings, and what the reader has changed in them. */
export class SettingsForm {
  /** @param {string} kind as in the API's paths @param {Record<string, unknown>} [current] empty for a new one */
  static async of(kind, current = {}) {
    declarations ??= /** @type {Record<string, Declaration[]>} */ (await get("/settings"));
    const hidden = /** @type {Record<string, string[]>} */ (NOT_FOR_PEOPLE)[kind] ?? [];
    return new SettingsForm(
      kind,
      declarations[kind].filter(({ key }) => !hidden.includes(key)),
      current,
    );
  }

  /** What an empty field shows, by key. @type {Record<string, string>} */
  examples = {};

  /** @param {string} kind @param {Declaration[]} declared @param {Record<string, unknown>} current */
  constructor(kind, declared, current) {
    this.kind = kind;
    this.declared = declared;
    this.current = current;
  }

  /** An empty field stands for the default, except where it could not be told from empty text. @param {Declaration} setting */
  #initial({ key, type, default: usual }) {
    return String(this.current[key] ?? (type === "flag" || type === "text" ? usual : ""));
  }

  /** @param {Declaration} setting */
  #field(setting) {
    const { key, type, help, choices } = setting;
    const value = this.#initial(setting);
    const changed = value !== "" && value !== setting.default && type !== "secret";
    const hint = [
      help,
      type === "secret" && "name" in this.current && "Leave it empty to keep what is stored.",
      // A limit that a user lacks comes from the settings of the broker.
      changed && this.kind !== "users" && setting.default && `The default is ${setting.default}.`,
    ]
      .filter(Boolean)
      .join(" ");
    if (type === "flag") {
      const box = h("input", { type: "checkbox", name: key, value: "true", checked: value === "true" });
      return h("label", {}, h("span", { class: "flag" }, box, key), h("small", {}, hint));
    }
    return field(key, key, {
      value,
      hint,
      options: choices.length ? choices : undefined,
      rows: help.includes("PEM") || value.includes("\n") ? 2 : undefined,
      type: type === "secret" ? "password" : undefined,
      autocomplete: type === "secret" ? "new-password" : "off",
      placeholder:
        this.examples[key] ??
        (type === "text" || type === "secret" || this.kind === "users" ? undefined : `${setting.default} by default`),
      title: EXAMPLES[type],
    });
  }

  /** @param {string[]} [first] if given, the others are folded away @param {string} [more] what they are called */
  fields(first, more = "More settings") {
    const grid = (/** @type {Declaration[]} */ some) =>
      some.length > 0 &&
      h(
        "div",
        { class: "settings" },
        some.map((setting) => this.#field(setting)),
      );
    const rest = this.declared.filter(({ key }) => first && !first.includes(key));
    return h(
      "div",
      { class: "stack" },
      grid(this.declared.filter((setting) => !rest.includes(setting))),
      rest.length > 0 && h("details", {}, h("summary", {}, more), grid(rest)),
    );
  }

  /** Only what differs from the start, with null for what was emptied. @param {Values} values */
  changes(values) {
    /** @type {Record<string, string | null>} */
    const changes = {};
    for (const setting of this.declared) {
      const typed = values[setting.key] ?? "false";
      if (typed !== this.#initial(setting)) changes[setting.key] = typed || (setting.type === "text" ? "" : null);
    }
    return changes;
  }
}
