import { get, send, unless, url } from "../api.js";
import { h, update } from "../dom.js";
import { size, sum } from "../format.js";
import { ask, confirm, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, empty, figures, slot, table } from "../parts/widgets.js";
import { may } from "../user.js";

/** @import { StoredShard } from "../types.js" */

export class ObjectStore extends Screen {
  #actions = h("span", { class: "row" });
  #lists = slot();
  #missing = false;

  build() {
    return { title: "Object store", actions: this.#actions, content: this.#lists };
  }

  async load() {
    // A broker gets a store only when it starts.
    if (this.#missing) return;
    /** @type {{shards: StoredShard[]} | null} */
    const answer = await get("/object-store").catch(unless(404, null));
    if (!answer) {
      this.#missing = true;
      const how = [
        "Set ",
        h("code", {}, "objectStore.url"),
        " to keep the old records of logs, and backups, in S3 or a folder.",
      ];
      return update(this.#lists, card("", empty("This broker has no object store.", how)));
    }
    const { shards } = answer;
    update(
      this.#actions,
      may("administer-broker") && [
        shards.some((shard) => shard.problem) && button("Claim", () => this.#claim(), { class: "danger" }),
        button("Back up", () => this.#backUp(), { class: "primary" }),
      ],
    );
    update(
      this.#lists,
      figures({
        Segments: sum(shards, (shard) => shard.objects),
        Stored: size(sum(shards, (shard) => shard.storedBytes)),
        "To upload": size(sum(shards, (shard) => shard.waitingBytes)),
      }),
      card(
        "Shards",
        table(
          shards,
          {
            Shard: (shard) => shard.name,
            "#Segments": (shard) => shard.objects,
            "#Stored": (shard) => size(shard.storedBytes),
            "#To upload": (shard) => size(shard.waitingBytes),
            State: ({ problem }) =>
              problem ? [badge("bad", "cannot upload"), ` ${problem}`] : badge("good", "no problem"),
          },
          null,
        ),
      ),
    );
  }

  #backUp() {
    const value = `backup-${new Date().toLocaleString("sv").replace(/\D/g, "")}`;
    const hint = "All data as of one moment. Only what the store lacks is copied.";
    return ask(
      "Back up to the object store",
      field("Name", "name", { required: true, value, hint }),
      "Back up",
      async ({ name }) => {
        const saved = await send("POST", url`/object-store/backups/${name}`);
        return `Saved ${saved.name}: ${size(saved.sizeBytes)}, of which ${size(saved.copiedBytes)} had to be copied.`;
      },
    );
  }

  async #claim() {
    await confirm(
      "Claim the object store?",
      "Do this only if a shard says that another broker has the store, and that broker is gone for good. The segments that only it knows are deleted.",
      "Claim",
      () => send("POST", "/object-store/claim").then(() => "The store is this broker's."),
    );
    await this.refresh();
  }
}
