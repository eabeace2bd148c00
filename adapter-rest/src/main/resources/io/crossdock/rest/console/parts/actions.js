// What more than one screen can do. Every change names the version that it was made from, so a stale one is refused.

import { read, send, url } from "../api.js";
import { h } from "../dom.js";
import { spelt, text, topicLines, topics, topicsOf } from "../format.js";
import { may } from "../user.js";
import { ask, confirm, field } from "./forms.js";
import { SettingsForm } from "./settings.js";
import { button, card, href, pairs } from "./widgets.js";

/** @import { Log, Party, Queue } from "../types.js" */

const FIRST_SETTINGS = {
  queue: ["maxDeliveries", "deadLetterQueue", "maxMessages", "messageTtl"],
  log: ["partitions", "retention"],
};

/** It is refused if the name is taken. @param {string} path @param {unknown} definition */
export function create(path, definition) {
  return send("PUT", path, definition, { "If-None-Match": "*" });
}

/** A definition as it is now, and a way to change it that fails if anyone else has done so meanwhile. @param {string} path */
export async function checkOut(path) {
  const { document: current, version } = await read(path);
  /** @type {(method: string, body?: unknown, query?: string) => Promise<any>} */
  const change = (method, body, query = "") => send(method, path + query, body, version ? { "If-Match": version } : {});
  return { current, change };
}

/**
 * Asks before it deletes a definition. Returns whether it did.
 * @param {string} path @param {string} what such as "the role oven" @param {(current: any) => string} consequence
 */
export async function remove(path, what, consequence) {
  const { current, change } = await checkOut(path);
  let deleted = false;
  await confirm(`Delete ${what}?`, consequence(current), "Delete", async () => {
    await change("DELETE", undefined, current.feeds?.length ? "?force=true" : "");
    deleted = true;
    return `Deleted ${what}.`;
  });
  return deleted;
}

/** @param {string} [value] */
const topicsField = (value) =>
  field("Topics", "topics", {
    rows: Math.max(2, Math.min(8, (value ?? "").split("\n").length)),
    value,
    placeholder: "orders/#",
    hint: "It takes a copy of what is published on these filters. One on each line, perhaps with a selector: orders/# where total > 100",
  });

/** @param {"queue" | "log"} kind */
export async function newDestination(kind) {
  const settings = await SettingsForm.of(`${kind}s`);
  const fields = [field("Name", "name", { required: true }), topicsField(), settings.fields(FIRST_SETTINGS[kind])];
  return ask(`New ${kind}`, fields, "Create", async (values) => {
    await create(url`/${kind}s/${values.name}`, { ...settings.changes(values), topics: topicsOf(values.topics) });
    location.hash = href(kind, { name: values.name });
    return `Created ${kind}://${values.name}.`;
  });
}

/** @param {"queue" | "log"} kind @param {string} name */
async function configure(kind, name) {
  const { current, change } = await checkOut(url`/${kind}s/${name}`);
  const settings = await SettingsForm.of(`${kind}s`, current);
  const before = topicLines(current.topics);
  // A client's own queue follows that client's subscriptions.
  const fields = [(current.kind ?? "ordinary") === "ordinary" && topicsField(before), settings.fields()];
  await ask(`Settings of ${kind}://${spelt(name)}`, fields, "Save", async (values) => {
    const changes = {
      ...settings.changes(values),
      ...((values.topics ?? before) !== before && { topics: topicsOf(values.topics) }),
    };
    if (!Object.keys(changes).length) return "Nothing was changed.";
    const saved = await change("PATCH", changes);
    // A policy can outweigh what was typed, so the words are those of the answer.
    const results = Object.keys(changes).map((key) =>
      key === "topics" ? `its topics are ${topics(saved.topics) || "none"}` : `${key} is ${text(saved[key])}`,
    );
    return `Saved. Now ${results.join(", ")}.`;
  });
}

/** @param {"queue" | "log"} kind @param {Queue | Log} described @param {boolean} mayManage @param {() => unknown} then */
export function definitionCard(kind, described, mayManage, then) {
  const none = kind === "queue" ? "It takes only what is sent to it by name." : "It has no topic filters of its own.";
  const settings = Object.entries(described).filter(([name]) => !["name", "topics", "status"].includes(name));
  return card(
    "Definition",
    [
      h("p", {}, described.topics.length ? ["It subscribes to ", h("code", {}, topics(described.topics))] : none),
      h("details", {}, h("summary", {}, "All settings"), pairs(settings)),
    ],
    mayManage && button("Change settings", () => configure(kind, described.name).then(then)),
  );
}

/** @param {"queue" | "log"} kind @param {string} name @param {(current: any) => string} contents */
export async function deleteDestination(kind, name, contents) {
  const consequence = (/** @type {unknown} */ current) => `It goes for good, with its ${contents(current)}.`;
  if (await remove(url`/${kind}s/${name}`, `${kind}://${spelt(name)}`, consequence)) location.hash = href(`${kind}s`);
}

/** The links from a queue or a log to the screens that try it. @param {string} address @param {boolean} maySend */
export function tryLinks(address, maySend) {
  return [
    maySend && h("a", { class: "button", href: href("publish", { address }) }, "Publish"),
    may("administer") && h("a", { class: "button", href: href("trace", { filter: address }) }, "Trace"),
  ];
}

/** @param {Party | undefined} party @param {() => unknown} then */
export function disconnectButton(party, then) {
  if (!party?.connection || !may("administer")) return null;
  const close = () =>
    confirm(
      `Disconnect ${party.name || party.remoteAddress}?`,
      "What it has not settled goes back to its queues. The client may connect again.",
      "Disconnect",
      async () => {
        await send("DELETE", url`/connections/${party.connection}`);
        return "The connection is closing.";
      },
    ).then(then);
  return button("Disconnect", close, { class: "danger" });
}
