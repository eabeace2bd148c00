import { query, send } from "../api.js";
import { h, update } from "../dom.js";
import { count, some, spelt } from "../format.js";
import { Draft } from "../parts/draft.js";
import { field, form } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import {
  addressLink,
  badge,
  button,
  card,
  client,
  empty,
  faint,
  notice,
  pairs,
  protocol,
  row,
  slot,
  table,
} from "../parts/widgets.js";

/** @import { Explanation, Receiver } from "../types.js" */

/** @param {Receiver} receiver */
const who = (receiver) => (receiver.address ? addressLink(receiver.address) : client(receiver.client));

/** @param {Receiver} receiver */
const via = (receiver) => (receiver.via ? h("code", {}, spelt(receiver.via)) : faint("its name"));

export class Explain extends Screen {
  #result = slot();
  #draft = new Draft(this.parameters, field("Sent by the user", "user", { placeholder: "yourself" }));
  #form = form(this.#draft.fields, "Explain", (values) => this.#explain(values));

  build() {
    update(
      this.#result,
      empty(
        "Where would a message go?",
        "Give an address to see who would get it, who nearly would, and in what form. Nothing is sent.",
      ),
    );
    if (this.parameters.get("address")) queueMicrotask(() => this.#form.requestSubmit());
    return { title: "Explain", content: [card("", this.#form), this.#result] };
  }

  /** @param {Record<string, string>} values */
  async #explain(values) {
    update(this.#result);
    /** @type {Explanation} */
    const answer = await send(
      "POST",
      `/explain${query({ address: values.address, user: values.user })}`,
      await this.#draft.message(values),
    );
    const reached = answer.targets.length + answer.omittedTargets;
    const suggestion = reached ? undefined : answer.nearMisses.find((miss) => miss.suggestion)?.suggestion;
    const verdict = answer.refusal
      ? `would be refused: ${answer.refusal}`
      : `would reach ${reached ? some(reached, "receiver") : "nothing that exists now"}.`;
    update(
      this.#result,
      notice(
        answer.refusal ? "bad" : reached ? "good" : "warn",
        h("strong", { role: "status" }, `A message to ${spelt(answer.address)} ${verdict}`),
        spelt(answer.address) !== answer.address && h("p", {}, "Each ␣ is a space, and is part of the name."),
        answer.notes.map((note) => h("p", {}, note)),
        suggestion &&
          h(
            "p",
            {},
            "Did you mean ",
            button(spelt(suggestion), () => this.#tryInstead(suggestion), { class: "link" }),
            "?",
          ),
      ),
      reached > 0 &&
        card(
          answer.refusal ? "It would otherwise reach" : "Receivers",
          table(
            answer.targets,
            {
              Receiver: who,
              By: via,
              Note: ({ warning }) => warning && h("span", { class: "toned warn" }, warning),
            },
            null,
          ),
          answer.omittedTargets > 0 && faint(`${count(answer.omittedTargets)} more are not listed`),
        ),
      answer.nearMisses.length > 0 &&
        card(
          "Near misses",
          table(
            answer.nearMisses,
            {
              Receiver: who,
              By: via,
              "Why not": (miss) => [badge("warn", miss.obstacle), ` ${miss.why}`],
            },
            null,
          ),
        ),
      h("h2", {}, "As each protocol would get it"),
      h(
        "div",
        { class: "columns" },
        answer.views.map((view) =>
          h(
            "section",
            { class: "card", "aria-label": view.protocol },
            row(protocol(view.protocol)),
            view.refusal ? notice("bad", view.refusal) : pairs(Object.entries(view.fields)),
            view.dropped.length > 0 &&
              row(
                faint("Drops"),
                view.dropped.map((name) => badge("bad", name)),
              ),
          ),
        ),
      ),
    );
  }

  /** @param {string} address */
  #tryInstead(address) {
    /** @type {HTMLInputElement} */ (this.#form.elements.namedItem("address")).value = address;
    this.#form.requestSubmit();
  }
}
