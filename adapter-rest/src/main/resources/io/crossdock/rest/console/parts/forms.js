// Forms, and the dialogs that ask before something is done.

import { h, update } from "../dom.js";
import { button, notice, row, toast } from "./widgets.js";

/** @import { Content } from "../dom.js" */
/** @typedef {Record<string, string>} Values */

/**
 * @param {string} label @param {string} name
 * @param {{hint?: string, rows?: number, options?: string[], value?: string} & Record<string, unknown>} [how] the rest are attributes
 */
export function field(label, name, { hint, rows, options, value = "", ...attributes } = {}) {
  const all = { name, spellcheck: "false", autocomplete: "off", ...attributes };
  const control = options
    ? h(
        "select",
        all,
        options.map((option) => h("option", {}, option)),
      )
    : rows
      ? h("textarea", { rows, ...all })
      : h("input", all);
  if (value) control.value = value;
  return h("label", {}, label, control, hint && h("small", {}, hint));
}

/** @param {string} label @param {string} name @param {boolean} [checked] */
export const checkbox = (label, name, checked) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", name, checked }), label);

/** @param {...Content} fields */
export const sideBySide = (...fields) => h("div", { class: "row fields" }, ...fields);

/** @param {HTMLFormElement} element @returns {Values} */
export const valuesOf = (element) =>
  Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value)]));

/**
 * A refusal is shown in the form, which keeps what was typed.
 * @param {Content} fields @param {string} verb @param {(values: Values) => unknown} submit
 * @param {{danger?: boolean, inline?: boolean, before?: Content, after?: Content}} [how] further buttons go before or after its own
 */
export function form(fields, verb, submit, { danger, inline, before, after } = {}) {
  const problem = h("div", { class: "stack", role: "alert" });
  const go = h("button", { class: danger ? "primary danger" : "primary" }, verb);
  const element = h(
    "form",
    { class: "stack" },
    inline
      ? [sideBySide(fields, go, after), problem]
      : [h("div", { class: "stack" }, fields), problem, h("footer", { class: "row" }, before, go, after)],
  );
  // The broker can answer between the clicks of a double click, or the repeats of a key that is held.
  go.onclick = (click) => click.detail < 2;
  element.onkeydown = (press) => press.key !== "Enter" || !press.repeat || press.target instanceof HTMLTextAreaElement;
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (go.ariaBusy) return;
    go.ariaBusy = "true";
    update(problem);
    try {
      await submit(valuesOf(element));
    } catch (error) {
      update(problem, notice("bad", /** @type {Error} */ (error).message));
      problem.scrollIntoView({ block: "nearest" });
    }
    go.ariaBusy = null;
  };
  return element;
}

/** @param {string} title @param {(close: () => void) => Content} content @param {boolean} [wide] */
function openDialog(title, content, wide) {
  const dialog = h("dialog", { "aria-label": title, class: wide && "wide" });
  dialog.append(
    h(
      "div",
      { class: "stack" },
      h("h2", {}, title),
      content(() => dialog.close()),
    ),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve)).then(() => dialog.remove());
}

/** @param {string} title @param {Content} content */
export function show(title, content) {
  return openDialog(title, (close) => [h("div", {}, content), row(button("Close", close))], true);
}

/**
 * Ends when the dialog closes, whether or not its form was sent.
 * @param {string} title @param {Content} fields @param {string} verb
 * @param {(values: Values) => Promise<string>} submit gives the words that confirm it, if any @param {boolean} [danger]
 */
export function ask(title, fields, verb, submit, danger) {
  return openDialog(title, (close) =>
    form(
      fields,
      verb,
      async (values) => {
        const words = await submit(values);
        if (words) toast(words);
        close();
      },
      { danger, before: button("Cancel", close) },
    ),
  );
}

/** Cancel has the focus. @param {string} title @param {string} consequence @param {string} verb @param {() => Promise<string>} act */
export function confirm(title, consequence, verb, act) {
  return ask(title, h("p", {}, consequence), verb, act, true);
}
