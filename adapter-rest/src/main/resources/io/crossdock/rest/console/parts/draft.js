// The form of a message that is to be published or explained.

import { h } from "../dom.js";
import { assignments } from "../format.js";
import { checkbox, field, sideBySide } from "./forms.js";

/** @import { Values } from "./forms.js" */

const ENVELOPE = ["key", "contentType", "priority", "ttl", "delay"];

/** @param {URLSearchParams} given */
export function draftFields(given) {
  const value = (/** @type {string} */ name) => given.get(name) ?? "";
  return [
    field("Address", "address", {
      required: true,
      value: value("address"),
      placeholder: "topic://sensors/kitchen, queue://jobs or log://sales",
    }),
    sideBySide(
      field("Body", "body", { rows: 3, value: value("body") }),
      field("Properties", "properties", {
        rows: 3,
        value: value("properties"),
        placeholder: "name=value, one on each line",
      }),
    ),
    h(
      "details",
      { open: ENVELOPE.some(value) },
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
        checkbox("Retain it for the topic's later subscribers", "retain"),
      ),
    ),
  ];
}

/** The message in the JSON form. @param {Values} values */
export function draftMessage(values) {
  const properties = assignments(values.properties);
  return {
    ...Object.fromEntries(ENVELOPE.filter((name) => values[name]).map((name) => [name, values[name]])),
    body: values.body,
    retain: Boolean(values.retain),
    properties,
    propertyTypes: Object.fromEntries(Object.keys(properties).map((name) => [name, "untyped"])),
  };
}
