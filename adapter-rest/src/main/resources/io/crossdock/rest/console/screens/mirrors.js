import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { ago, count, splitAddress } from "../format.js";
import { ask, checkbox } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { addressLink, button, card, empty, faint, figures, notice, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";
import { editJob, jobState } from "./jobs.js";

/** @import { Job, Standby } from "../types.js" */

/** A standby calls about once a second, and the nodes tell each other of that every three. */
const SILENT_MILLIS = 15_000;

/** @param {Standby} standby */
function standbyCard({ enabled, term, forcedPromotions, contact }) {
  if (!enabled) {
    const how = [
      "Give both sites ",
      h("code", {}, "standby.certificates"),
      ", and start the other with ",
      h("code", {}, "standby.of"),
      ".",
    ];
    return card("Standby site", empty("No standby is set up.", how));
  }
  const silent = contact && Date.now() - Date.parse(contact.at) > SILENT_MILLIS;
  const [tone, state] = !contact
    ? ["warn", "No standby has called since the nodes began to serve."]
    : contact.copying
      ? ["accent", "The standby has begun to copy all files."]
      : silent
        ? ["bad", "The standby has stopped calling, and falls behind."]
        : ["good", "The standby is following."];
  return card("Standby site", [
    notice(tone, state),
    figures({
      "Last call": contact ? ago(contact.at) : "–",
      "Messages behind then": contact && !contact.copying ? contact.lagMessages : "–",
      "Through node": contact?.node ?? "–",
      Term: term,
      "Forced promotions": forcedPromotions,
    }),
    h("p", { class: "faint" }, "To switch sites, run ", h("code", {}, "crossdock standby promote"), " at the standby."),
  ]);
}

/** The copies that this broker keeps of others, and that another site keeps of it. */
export class Mirrors extends Screen {
  #lists = slot();

  build() {
    return { title: "Mirrors and standby", content: this.#lists };
  }

  async load() {
    /** @type {[{bridges: Job[]} | false, Standby | false]} */
    const [jobs, standby] = await Promise.all([
      may("administer") && get("/bridges"),
      may("monitor-broker") && get("/standby"),
    ]);
    update(
      this.#lists,
      jobs && this.#mirrors(jobs.bridges.filter((job) => job.mirror === "true")),
      standby && standbyCard(standby),
    );
  }

  /** @param {Job[]} mirrors */
  #mirrors(mirrors) {
    const add = () => editJob("bridge", undefined, { mirror: "true", direction: "in" }).then(() => this.refresh());
    return card(
      "Mirrors",
      table(
        mirrors,
        {
          Log: (job) => addressLink(job.local),
          "Copy of": (job) => [`${job.remote} `, faint(job.url)],
          State: jobState,
          "#Lag": ({ status }) => (status.lag === undefined ? faint("–") : count(Number(status.lag))),
          _Actions: (job) => button("Promote", () => this.#promote(splitAddress(job.local).name), { class: "danger" }),
        },
        empty(
          "There are no mirrors.",
          "A mirror is a read-only log with the offsets and groups of a Kafka topic elsewhere.",
        ),
      ),
      may("administer-broker") && button("New mirror", add),
    );
  }

  /** @param {string} log */
  async #promote(log) {
    const fields = [
      h(
        "p",
        {},
        "It copies what is left, becomes writable, and never follows its source again. Stop the producers there first.",
      ),
      checkbox("Promote it as it is, even if it is not known to be complete", "force"),
    ];
    const promote = async (/** @type {Record<string, string>} */ { force }) => {
      await send("POST", url`/logs/${log}/promote` + query({ force: force && "true" }));
      return `log://${log} is writable now${force ? ", and may lack its source's last records" : ""}.`;
    };
    await ask(`Promote log://${log}?`, fields, "Promote", promote, true);
    await this.refresh();
  }
}
