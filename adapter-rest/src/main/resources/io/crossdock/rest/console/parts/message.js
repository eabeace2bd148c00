import { h, update } from "../dom.js";
import { bytes as inBytes, size, spelt } from "../format.js";
import { show } from "./forms.js";
import { button, clipped, faint, notice, pairs, row } from "./widgets.js";

/** @import { Message } from "../types.js" */

const MAX_SHOWN_BYTES = 64 * 1024;
const MAX_PREVIEW_CHARS = 160;
const MAX_INDENT = 40;
const HEX_WIDTH = 16;
const SHOWN_APART = ["body", "bodyBase64", "properties", "propertyTypes", "unreadable"];

/** @param {Message} message */
function bytesOf(message) {
  return message.bodyBase64 === undefined
    ? new TextEncoder().encode(message.body ?? "")
    : Uint8Array.from(atob(message.bodyBase64), (char) => char.charCodeAt(0));
}

/** The body's bytes, or null if there is no body. @param {{body?: string, bodyBase64?: string}} message */
export function sizeOf({ body, bodyBase64 }) {
  if (bodyBase64 !== undefined) return Math.floor(bodyBase64.replace(/={1,2}$/, "").length * 0.75);
  return body === undefined ? null : new TextEncoder().encode(body).length;
}

/** In a log, a key without a body deletes that key's earlier records. @param {Message} message */
const absence = (message) =>
  message.offset !== undefined && (message.key ?? message.keyBase64) !== undefined ? "tombstone" : "no body";

/** @param {Uint8Array<ArrayBuffer>} bytes */
function download(bytes) {
  const address = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href: address, download: "body.bin" }).click();
  URL.revokeObjectURL(address);
}

/** Null unless it is JSON. Only white space changes, since parsing would round long numbers. @param {string} text */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + line();
    if (token === "}" || token === "]") return line() + token;
    return token === ":" ? ": " : token.trim();
  });
}

/** @param {Uint8Array} bytes */
function hex(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += HEX_WIDTH) {
    const part = [...bytes.subarray(at, at + HEX_WIDTH)];
    const digits = part.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = part.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${at.toString(16).padStart(6, "0")}  ${digits.padEnd(3 * HEX_WIDTH)} ${letters}`);
  }
  return lines.join("\n");
}

/** A message's envelope, and its body as JSON, text or hex. */
class MessageView extends HTMLElement {
  /** @param {Message} message */
  constructor(message) {
    super();
    this.message = message;
  }

  connectedCallback() {
    const bytes = bytesOf(this.message);
    const shown = bytes.subarray(0, MAX_SHOWN_BYTES);
    const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(shown, { stream: shown.length < bytes.length });
    const forms = { JSON: indented(text), Text: text, Hex: hex(shown) };
    const body = h("div", { class: "stack" });
    /** @type {(chosen: string) => void} */
    const choose = (chosen) =>
      update(
        body,
        row(
          Object.entries(forms).map(([name, form]) =>
            button(name, () => choose(name), { "aria-pressed": String(name === chosen), disabled: form === null }),
          ),
          button("Download", () => download(bytes)),
          faint(bytes.length > shown.length && `the first ${size(shown.length)} of `, inBytes(bytes.length)),
        ),
        h("pre", { tabindex: 0 }, forms[/** @type {keyof forms} */ (chosen)]),
      );
    choose(forms.JSON ? "JSON" : this.message.bodyBase64 === undefined ? "Text" : "Hex");
    const properties = Object.entries(this.message.properties ?? {});
    this.className = "stack";
    update(
      this,
      h(
        "div",
        { class: "columns" },
        h("div", {}, pairs(Object.entries(this.message).filter(([name]) => !SHOWN_APART.includes(name)))),
        properties.length > 0 &&
          h("div", {}, h("strong", {}, "Properties"), pairs(properties, this.message.propertyTypes)),
      ),
      this.message.unreadable
        ? notice("warn", this.message.unreadable)
        : sizeOf(this.message) === null
          ? notice(
              "plain",
              absence(this.message) === "tombstone"
                ? "It is a tombstone: it has a key and no body."
                : "It has no body, which differs from an empty one.",
            )
          : body,
    );
  }
}

customElements.define("cd-message", MessageView);

/** @param {Message} message */
export const showMessage = (message) => show("Message", new MessageView(message));

/** The start of a body, which opens the whole message. @param {Message} message */
export function preview(message) {
  const { body = "", bodyBase64, unreadable } = message;
  const text = body.length > MAX_PREVIEW_CHARS ? `${body.slice(0, MAX_PREVIEW_CHARS)}…` : body;
  const length = text.trim() ? 1 : sizeOf(message);
  const other = unreadable
    ? "not shown"
    : length === null
      ? absence(message)
      : length === 0
        ? "empty"
        : `${inBytes(length)} of ${bodyBase64 ? "binary data" : "white space"}`;
  return h(
    "button",
    { type: "button", class: "link clip", onclick: () => showMessage(message) },
    h("code", { class: "clip" }, text.trim() ? text : `(${other})`),
  );
}

/** A key that is no text is shown in hex. @param {Message} message */
export function keyOf({ key, keyBase64 }) {
  if (keyBase64 === undefined) return clipped(key === "" ? '""' : key && spelt(key));
  return clipped(
    `0x${Array.from(atob(keyBase64), (char) => char.charCodeAt(0).toString(16).padStart(2, "0")).join("")}`,
  );
}
