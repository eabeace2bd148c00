import { query } from "../api.js";
import { h } from "../dom.js";
import { clock, spelt } from "../format.js";
import { Feed } from "../parts/feed.js";
import { field, form } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { addressLink, badge, card, client, empty, faint, href, table } from "../parts/widgets.js";

/** @import { TraceEvent } from "../types.js" */

/** @type {Record<string, string>} */
const TONES = {
  accepted: "accent",
  delivered: "good",
  settled: "good",
  retried: "warn",
  unmatched: "warn",
  refused: "bad",
  expired: "bad",
  "dead-lettered": "bad",
  dropped: "bad",
};

/**
 * Each message's steps together, with the latest message first. Messages with one body and one timestamp have the same tag. So
 * each acceptance begins a journey, and a later step joins the first of its twins that has not had that step.
 * @param {TraceEvent[]} events
 */
function byMessage(events) {
  /** @type {{steps: TraceEvent[], had: Set<string>}[]} */
  const journeys = [];
  /** @type {Map<unknown, typeof journeys>} */
  const byTag = new Map();
  for (const event of events) {
    const { step, message, place, client: party } = event;
    const twins = byTag.get(message?.tag ?? event) ?? [];
    // A share gives a message another address, so that decides only among those that have it.
    const here = twins.filter(({ steps }) => steps[0].message?.address === message?.address);
    const candidates = here.length ? here : twins;
    const kind = JSON.stringify([step, place, place?.startsWith("queue://") ? "" : party?.connection]);
    const begins = step === "accepted" && party;
    // Another node's clock can put a later step before the acceptance.
    let journey = begins
      ? here.find(({ steps }) => steps.every((each) => each.step !== step && each.node !== event.node))
      : (candidates.find(({ had }) => !had.has(kind)) ?? candidates.at(-1));
    if (!journey) {
      journey = { steps: [], had: new Set() };
      journeys.push(journey);
      byTag.set(message?.tag ?? event, [...twins, journey]);
    }
    journey.steps.push(event);
    journey.had.add(kind);
  }
  return journeys.reverse().flatMap(({ steps }) => {
    const { message } = steps[0];
    const alike =
      byTag.get(message?.tag)?.filter((other) => other.steps[0].message?.address === message?.address) ?? [];
    return steps.map((event, index) => ({ ...event, first: index === 0, hasTwin: alike.length > 1 }));
  });
}

export class Trace extends Screen {
  /** @type {Feed<TraceEvent>} */
  #feed = new Feed((events, running) =>
    table(
      byMessage(events),
      {
        Message: ({ first, hasTwin, message }) =>
          first &&
          (message
            ? [
                spelt(message.address),
                " ",
                hasTwin &&
                  h(
                    "span",
                    { title: "Another has the same body and time, so their steps are told apart by order." },
                    badge("plain", "has a twin"),
                  ),
                h("code", { class: "clip faint" }, message.preview),
                message.traceparent && h("code", { class: "clip faint" }, message.traceparent),
              ]
            : faint("not opened")),
        Time: (event) => faint(clock(event.at)),
        Step: ({ step }) => badge(TONES[step] ?? "plain", step),
        Where: ({ place }) => place && addressLink(place),
        Detail: (event) => [event.client && client(event.client), " ", event.detail],
      },
      running
        ? empty(
            "No message has passed yet.",
            "Send one from a client, or ",
            h("a", { href: href("publish"), target: "_blank", rel: "opener" }, "publish one in another tab"),
            ".",
          )
        : empty(
            "Follow real messages, step by step.",
            "Give a topic filter, queue://NAME or log://NAME. # follows everything.",
          ),
    ),
  );

  build() {
    const fields = [
      field("Filter", "filter", { required: true, value: this.parameters.get("filter") ?? "#" }),
      field("Selector", "selector"),
      field("For", "for", { options: ["30s", "1m", "5m", "15m"], value: "1m" }),
    ];
    const start = form(
      fields,
      "Start",
      (values) => void this.#feed.start(`/trace${query(values)}`, `Tracing ${values.filter}`, this.signal),
      { inline: true },
    );
    if (this.parameters.get("filter")) queueMicrotask(() => start.requestSubmit());
    return { title: "Trace", content: card("", [start, this.#feed.element]) };
  }
}
