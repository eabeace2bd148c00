// What more than one screen can do.

import { get, send, unless, url } from "../api.js";
import { assignments, lines } from "../format.js";
import { ask, confirm, field } from "./forms.js";
import { button, href } from "./widgets.js";

/** @import { Party } from "../types.js" */

/** A PUT would replace what exists, so that is looked for first. @param {string} path @param {unknown} definition */
export async function create(path, definition) {
  if (await get(path).catch(unless(404, null))) throw new Error("That name is taken.");
  await send("PUT", path, definition);
}

/** @param {"queue" | "log"} kind @param {string} example of a setting */
export function newDestination(kind, example) {
  const fields = [
    field("Name", "name", { required: true }),
    field("Topics", "topics", {
      rows: 2,
      placeholder: "orders/#",
      hint: "It takes a copy of what is published on these filters. One on each line.",
    }),
    field("Settings", "settings", { rows: 2, placeholder: example, hint: "One name=value on each line." }),
  ];
  return ask(`New ${kind}`, fields, "Create", async ({ name, topics, settings }) => {
    await create(url`/${kind}s/${name}`, { ...assignments(settings), topics: lines(topics) });
    location.hash = href(kind, { name });
    return `Created ${kind}://${name}.`;
  });
}

/** @param {"queue" | "log"} kind @param {string} name @param {string} contents */
export function deleteDestination(kind, name, contents) {
  return confirm(`Delete ${kind}://${name}?`, `It goes for good, with its ${contents}.`, "Delete", async () => {
    await send("DELETE", url`/${kind}s/${name}`);
    location.hash = href(`${kind}s`);
    return `Deleted ${kind}://${name}.`;
  });
}

/** @param {Party | undefined} party @param {() => unknown} then */
export function disconnectButton(party, then) {
  if (!party?.connection) return null;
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
