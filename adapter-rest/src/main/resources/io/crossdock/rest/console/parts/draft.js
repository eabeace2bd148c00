// The form of a message that is to be published or explained.

import { h } from "../dom.js";
import { assignments } from "../format.js";
import { checkbox, field, sideBySide } from "./forms.js";

/** @import { Values } from "./forms.js" */

const ENVELOPE = ["key", "contentType", "priority", "ttl", "delay"];
const ENCODINGS = ["Text", "Hex", "Base64", "File", "No body"];
const CHUNK_BYTES = 32_768;

/** @param {Uint8Array} bytes */
function base64(bytes) {
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK_BYTES));
  }
  return btoa(binary);
}

/** @param {string} typed */
function fromHex(typed) {
  const digits = typed.replace(/\b0x|[\s:,]/gi, "");
  if (/[^0-9a-f]/i.test(digits) || digits.length % 2) {
    throw new Error("A hex body has two digits from 0 to f for each byte, such as 00 ff 1a.");
  }
  return base64(Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16)));
}

/** @param {string} typed */
function fromBase64(typed) {
  try {
    return btoa(atob(typed.replaceAll("-", "+").replaceAll("_", "/")));
  } catch {
    throw new Error("The body is not Base64.");
  }
}

export class Draft {
  #file = h("input", { type: "file" });

  /** @param {URLSearchParams} given @param {HTMLElement} [option] one more field for the folded part */
  constructor(given, option) {
    const value = (/** @type {string} */ name) => given.get(name) ?? "";
    const body = field("Body", "body", { rows: 4, value: value("body") });
    const file = h("label", {}, "File", this.#file);
    const encoding = field("Body as", "encoding", { options: ENCODINGS, value: value("encoding") });
    const showBody = () => {
      const chosen = encoding.querySelector("select")?.value;
      file.hidden = chosen !== "File";
      body.hidden = chosen === "File" || chosen === "No body";
    };
    encoding.onchange = showBody;
    encoding.className = "narrow";
    showBody();
    this.fields = [
      sideBySide(
        field("Address", "address", {
          required: true,
          value: value("address"),
          placeholder: "topic://sensors/kitchen, queue://jobs or log://sales",
        }),
        encoding,
      ),
      h(
        "div",
        { class: "columns" },
        body,
        file,
        field("Properties", "properties", {
          rows: 4,
          value: value("properties"),
          placeholder: "name=value, one on each line",
        }),
      ),
      h(
        "details",
        { open: [...ENVELOPE, "retain"].some(value) },
        h("summary", {}, "More options"),
        h(
          "div",
          { class: "stack" },
          sideBySide(
            field("Key", "key", { value: value("key") }),
            field("Content type", "contentType", { value: value("contentType"), placeholder: "application/json" }),
            field("Priority", "priority", { value: value("priority"), placeholder: "4" }),
            field("Time to live", "ttl", { value: value("ttl"), placeholder: "30s" }),
            field("Delay", "delay", { value: value("delay"), placeholder: "5m" }),
          ),
          checkbox("Retain it for the topic's later subscribers", "retain", Boolean(value("retain"))),
          option,
        ),
      ),
    ];
  }

  /** @param {Values} values @returns {Promise<{body?: string, bodyBase64?: string}>} */
  async #body({ encoding, body }) {
    if (encoding === "Text") return { body };
    if (encoding === "No body") return {};
    if (encoding !== "File") return { bodyBase64: encoding === "Hex" ? fromHex(body) : fromBase64(body) };
    const file = this.#file.files?.[0];
    if (!file) throw new Error("Choose a file.");
    return { bodyBase64: base64(new Uint8Array(await file.arrayBuffer())) };
  }

  /** The message in the JSON form. @param {Values} values */
  async message(values) {
    const properties = assignments(values.properties);
    return {
      ...Object.fromEntries(ENVELOPE.filter((name) => values[name]).map((name) => [name, values[name]])),
      ...(await this.#body(values)),
      retain: Boolean(values.retain),
      properties,
      propertyTypes: Object.fromEntries(Object.keys(properties).map((name) => [name, "untyped"])),
    };
  }
}
