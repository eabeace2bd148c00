import { get, url } from "../api.js";
import { h, update } from "../dom.js";
import { ago, assignments, count } from "../format.js";
import { checkOut, create, remove } from "../parts/actions.js";
import { ask, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { SettingsForm } from "../parts/settings.js";
import { addressLink, badge, button, card, empty, faint, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { Job } from "../types.js" */
/** @import { Content } from "../dom.js" */

/** The settings that a form shows at first, and the field whose keys are the user's own. */
const KINDS = {
  bridge: {
    first: ["url", "direction", "local", "remote", "user", "password"],
    map: "options",
    examples: { url: "mqtt://example.com:1883", local: "topic://sensors/#", remote: "site1/#" },
  },
  webhook: {
    first: ["queue", "url", "secret", "paused"],
    map: "headers",
    examples: { url: "https://example.com/hook" },
  },
};

/** @param {keyof KINDS} kind @param {string} [name] without it, a new one @param {Record<string, string>} [preset] */
export async function editJob(kind, name, preset = {}) {
  const old = name === undefined ? undefined : await checkOut(url`/${kind}s/${name}`);
  const current = old?.current ?? preset;
  const settings = await SettingsForm.of(`${kind}s`, current);
  const { first, map, examples } = KINDS[kind];
  settings.examples = preset.mirror ? { url: "kafka://old:9092", local: "log://orders", remote: "orders" } : examples;
  /** @type {string[]} */
  const secrets = current.secrets ?? [];
  const stored = secrets.filter((key) => key.startsWith(`${map}.`)).map((key) => key.slice(map.length + 1));
  const fields = [
    !old && field("Name", "name", { required: true }),
    settings.fields(first),
    field(map, "entries", {
      rows: 2,
      hint: `One name=value on each line. They are never shown again.${stored.length ? ` Leave it empty to keep ${stored.join(", ")}.` : ""}`,
    }),
  ];
  await ask(
    old ? `Edit ${name}` : `New ${preset.mirror ? "mirror" : kind}`,
    fields,
    old ? "Save" : "Create",
    async (values) => {
      const entries = values.entries.trim() && {
        [map]: assignments(values.entries),
        secrets: secrets.filter((key) => !key.startsWith(`${map}.`)),
      };
      const definition = { ...current, ...settings.changes(values), ...entries };
      await (old ? old.change("PUT", definition) : create(url`/${kind}s/${values.name}`, definition));
      return `Saved the ${kind} ${name ?? values.name}. Its state shows whether it works.`;
    },
  );
}

/** @param {Job} job */
export function jobState({ status }) {
  const name = String(status.state ?? "unknown");
  return [
    badge(name === "running" ? "good" : name === "idle" ? "plain" : "warn", name),
    status.lastError && h("p", { class: "faint" }, `${ago(String(status.lastErrorAt))}: ${status.lastError}`),
  ];
}

/** @param {Job} job */
function tally({ status }) {
  return Object.entries(status).map(
    ([name, value]) =>
      typeof value === "number" && name !== "node" && h("p", { class: "faint whole" }, `${name} ${count(value)}`),
  );
}

/** Bridges and webhooks. */
export class Jobs extends Screen {
  #lists = slot();

  build() {
    return { title: "Bridges and webhooks", content: this.#lists };
  }

  async load() {
    /** @type {[{bridges: Job[]}, {webhooks: Job[]}]} */
    const [{ bridges }, { webhooks }] = await Promise.all([get("/bridges"), get("/webhooks")]);
    update(
      this.#lists,
      this.#list(
        "bridge",
        "Bridges",
        bridges,
        (job) => [addressLink(job.local), job.direction === "in" ? " ← " : " → ", `${job.remote} `, faint(job.url)],
        "A bridge carries messages to or from another broker.",
      ),
      this.#list(
        "webhook",
        "Webhooks",
        webhooks,
        (job) => [addressLink(`queue://${job.queue}`), ` → ${job.url}`],
        "A webhook posts each message of a queue to a URL.",
      ),
    );
  }

  /** @param {keyof KINDS} kind @param {string} title @param {Job[]} jobs @param {(job: Job) => Content} way @param {string} purpose */
  #list(kind, title, jobs, way, purpose) {
    return card(
      title,
      table(
        jobs,
        {
          Name: (job) => job.name,
          Way: way,
          State: jobState,
          Figures: tally,
          _Actions: (job) => [
            may("administer-broker") && button("Edit", () => this.#edit(kind, job.name)),
            " ",
            button("Delete", () => this.#delete(kind, job.name), { class: "danger" }),
          ],
        },
        empty(`There are no ${kind}s.`, purpose),
      ),
      may("administer-broker") && button(`New ${kind}`, () => this.#edit(kind)),
    );
  }

  /** @param {keyof KINDS} kind @param {string} [name] */
  async #edit(kind, name) {
    await editJob(kind, name);
    await this.refresh();
  }

  /** @param {keyof KINDS} kind @param {string} name */
  async #delete(kind, name) {
    const consequence =
      kind === "bridge"
        ? "It stops, and what it holds for the other broker is dropped."
        : "It stops. Its queue and the messages in it stay.";
    await remove(url`/${kind}s/${name}`, `the ${kind} ${name}`, () => consequence);
    await this.refresh();
  }
}
