import { send, url } from "../api.js";
import { h, update } from "../dom.js";
import { splitAddress } from "../format.js";
import { draftFields, draftMessage } from "../parts/draft.js";
import { form } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { addressLink, card, href, notice } from "../parts/widgets.js";

const ROUTES = new Map([
  ["topic", ""],
  ["queue", "/messages"],
  ["log", "/records"],
]);

export class Publish extends Screen {
  #result = h("div", { class: "stack", role: "status" });

  build() {
    return {
      title: "Publish",
      content: [
        card(
          "",
          form(draftFields(this.parameters), "Publish", (values) => this.#publish(values)),
        ),
        this.#result,
      ],
    };
  }

  /** @param {Record<string, string>} values */
  async #publish(values) {
    update(this.#result);
    const { kind, name } = splitAddress(values.address.trim());
    if (!ROUTES.has(kind)) throw new Error("An address starts with topic://, queue:// or log://.");
    const answer = await send("POST", url`/${kind}s/${name}` + ROUTES.get(kind), draftMessage(values));
    const place = answer.offset === undefined ? "" : `, partition ${answer.partition}, offset ${answer.offset}`;
    update(
      this.#result,
      answer.routed || values.retain
        ? notice(
            "good",
            h("p", {}, answer.routed ? "Sent to " : "Retained on ", addressLink(`${kind}://${name}`), `${place}.`),
          )
        : notice(
            "warn",
            h(
              "p",
              {},
              "It was accepted, but no subscriber, queue or log took it. ",
              h("a", { href: href("explain", values) }, "Explain why"),
              ".",
            ),
          ),
    );
  }
}
