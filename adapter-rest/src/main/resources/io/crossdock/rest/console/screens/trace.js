import { query } from "../api.js";
import { h } from "../dom.js";
import { clock } from "../format.js";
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

/** Each message's steps together, with the latest message first. @param {TraceEvent[]} events */
function byMessage(events) {
  const journeys = Map.groupBy(events, (event) => event.message?.tag ?? event);
  return [...journeys.values()]
    .reverse()
    .flatMap((steps) => steps.map((event, index) => ({ ...event, first: index === 0 })));
}

export class Trace extends Screen {
  /** @type {Feed<TraceEvent>} */
  #feed = new Feed((events, running) =>
    table(
      byMessage(events),
      {
        Message: ({ first, message }) =>
          first &&
          (message
            ? [
                message.address,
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
