// Builds and updates elements. Text only ever becomes a text node, so nothing from a client can turn into markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Child | (Child | Child[])[]} Content */

/** What would be invisible, or would reorder the text around it. */
const HIDDEN = /[^\P{Cc}\t\n\r]|[\u00a0\u00ad\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u2069\ufeff]/gu;

/** @param {string} text */
export function printable(text) {
  return text.replace(HIDDEN, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** @param {Content[]} content */
function nodes(content) {
  return content
    .flat(2)
    .filter((child) => child !== false && child !== null && child !== undefined && child !== "")
    .map((child) => (child instanceof Node ? child : new Text(printable(String(child)))));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Record<string, unknown>} [attributes] functions are handlers @param {...Content} content
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(content));
  return element;
}

/** Changes only what differs, so that a refresh keeps the focus and the selection. @param {Element} parent @param {...Content} content */
export function update(parent, ...content) {
  const wanted = nodes(content);
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old instanceof HTMLElement && node instanceof HTMLElement && old.tagName === node.tagName)
      morph(old, node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
}

/** @param {HTMLElement} old @param {HTMLElement} next */
function morph(old, next) {
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    // Whether a part is unfolded is the reader's choice.
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  old.onclick = next.onclick;
  old.onchange = next.onchange;
  if (old instanceof HTMLInputElement && next instanceof HTMLInputElement) old.checked = next.checked;
  update(old, [...next.childNodes]);
}
