import { get, Problem, send, unless, url } from "../api.js";
import { h, update } from "../dom.js";
import { bytes, clock, spelt, splitAddress } from "../format.js";
import { Draft } from "../parts/draft.js";
import { ask, form } from "../parts/forms.js";
import { sizeOf } from "../parts/message.js";
import { Screen } from "../parts/screen.js";
import { addressLink, card, faint, href, notice } from "../parts/widgets.js";
import { may, rightsTo } from "../user.js";

const ROUTES = new Map([
  ["topic", ""],
  ["queue", "/messages"],
  ["log", "/records"],
]);

/** A send creates what is missing, so a slip of the finger would make a queue that nobody reads. @param {string} kind @param {string} name */
async function agreesToCreate(kind, name) {
  let agreed = false;
  const question = h("p", {}, `There is no ${kind} called "${spelt(name)}". Sending to it creates it.`);
  await ask(`Create ${kind}://${spelt(name)}?`, question, "Create and send", async () => {
    agreed = true;
    return "";
  });
  return agreed;
}

export class Publish extends Screen {
  #result = h("div", { class: "stack", role: "status" });
  #draft = new Draft(this.parameters);

  build() {
    const sender = form(this.#draft.fields, "Publish", (values) => this.#publish(values));
    return { title: "Publish", content: [card("", sender), this.#result] };
  }

  /** @param {Record<string, string>} values */
  async #publish(values) {
    update(this.#result);
    const { kind, name } = splitAddress(values.address);
    if (!ROUTES.has(kind)) throw new Error("An address starts with topic://, queue:// or log://.");
    const address = `${kind}://${name}`;
    const path = url`/${kind}s/${name}`;
    const message = await this.#draft.message(values);
    const isNew =
      kind !== "topic" &&
      (await rightsTo(address)).has("send") &&
      !(await get(path).catch(unless(403, true)).catch(unless(404, false)));
    if (isNew && !(await agreesToCreate(kind, name))) return update(this.#result, notice("plain", "Nothing was sent."));
    const answer = await send("POST", path + ROUTES.get(kind), message).catch((error) => {
      const unknown = error instanceof Problem && [0, 503].includes(error.status);
      throw unknown ? new Error(`${error.message} The message may or may not have been stored.`) : error;
    });

    const size = sizeOf(message);
    const sent = size === null ? "a message without a body" : bytes(size);
    const place = answer.offset === undefined ? "" : `, partition ${answer.partition}, offset ${answer.offset}`;
    const link = addressLink(address);
    const why =
      may("monitor") &&
      h("a", { href: href("explain", values.encoding === "File" ? { address } : values) }, "Explain why");
    const lines = [
      isNew && ["Created ", addressLink(address), "."],
      answer.routed
        ? [`Sent ${sent} to `, link, `${place}.`]
        : ["No subscriber, queue or log took the message to ", link, ". ", why],
      answer.duplicate && "A queue had seen its id, and did not take it again.",
      message.retain &&
        (size
          ? "It is now the topic's retained message."
          : "Its body is empty, so the topic now has no retained message."),
      values.delay && answer.routed && kind !== "log" && `Queues hold it back for ${values.delay}.`,
    ];
    update(
      this.#result,
      notice(
        (answer.routed || message.retain) && !answer.duplicate ? "good" : "warn",
        lines.map((line) => line && h("p", {}, line)),
        faint(clock(new Date().toISOString())),
      ),
    );
  }
}
