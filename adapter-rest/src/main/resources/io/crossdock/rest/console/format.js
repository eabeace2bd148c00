/** @import { Subscription } from "./types.js" */

const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} value */
export const count = (value) => WHOLE.format(value);

/** @param {number} value */
export const short = (value) => SHORT.format(value);

/** @param {number} perSecond */
export const rate = (perSecond) => `${short(perSecond)}/s`;

/** @param {number} number @param {string} noun */
export const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @template T @param {T[]} items @param {(item: T) => number} figure */
export const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);

/** @param {number} bytes */
export function size(bytes) {
  const step = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** step).toFixed(step ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][step]}`;
}

/** The exact size, and beside a large one the rounded. @param {number} length */
export const bytes = (length) => `${some(length, "byte")}${length < 1024 ? "" : ` (${size(length)})`}`;

/** @param {number} millis */
export function age(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} d`;
}

/** @param {string} time */
export const ago = (time) => `${age(Date.now() - Date.parse(time))} ago`;

/** The local time of day, with the date if that is not today's. @param {string | undefined} time */
export function clock(time) {
  if (!time) return "";
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${date.toLocaleDateString("sv")} `;
  return `${day}${date.toLocaleTimeString("sv")}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}

/** As {@link clock}, to the minute. @param {string} time */
export const minute = (time) => clock(time).slice(0, -7);

/** Reads a place in a log as the console shows it, and passes on whatever else the broker may understand. @param {string} typed */
export function logPlace(typed) {
  const given = typed.trim();
  const local = /^(?:(\d{4}-\d\d-\d\d)[ T])?(\d\d?)(:\d\d(?::\d\d(?:\.\d{1,3})?)?)$|^(\d{4}-\d\d-\d\d)$/.exec(given);
  if (!local) return /^\d{1,3}(,\d{3})+$/.test(given) ? given.replaceAll(",", "") : given;
  const [, day, hour = "0", rest = ":00", onlyDay] = local;
  const date = new Date(`${day ?? onlyDay ?? new Date().toLocaleDateString("sv")}T${hour.padStart(2, "0")}${rest}`);
  if (Number.isNaN(date.getTime())) throw new Error(`"${given}" is no time.`);
  return date.toISOString();
}

/** A name, with a sign for each space that a reader would miss: at its edges, beside a slash, or beside another. @param {string} name */
export const spelt = (name) =>
  name.replace(/(?<=^|\/) +| +(?=$|\/)| {2,}|\t/g, (run) => run.replaceAll(" ", "␣").replace("\t", "⇥"));

/** The filter that matches only this topic. A level that could read as a wildcard or a slip gets a backslash. @param {string} topic */
export const filterOf = (topic) =>
  topic
    .split("/")
    .map((level) => (/[+*#>,;:\n]|^[\\\s\p{Cf}]|[\s\p{Cf}]$/u.test(level) ? `\\${level}` : level))
    .join("/");

/** @param {Subscription} each */
const subscription = (each) => (typeof each === "string" ? each : `${each.filter} where ${each.selector}`);

/** @param {Subscription[]} all */
export const topics = (all) => all.map((each) => spelt(subscription(each))).join(", ");

/** As {@link topicsOf} reads them. @param {Subscription[]} all */
export const topicLines = (all) => all.map((each) => subscription(each).replaceAll("\n", " ")).join("\n");

/** It trims nothing, so the broker can point out a stray space. @param {string} typed @returns {Subscription[]} */
export const topicsOf = (typed) =>
  typed
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [, filter, selector] = /^(.*?) where (.*)$/.exec(line) ?? [];
      return selector ? { filter, selector } : line;
    });

/** @param {unknown} value */
export const text = (value) => (typeof value === "string" && value ? value : JSON.stringify(value));

/** @param {string} given */
export const lines = (given) =>
  given
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Reads lines of NAME=VALUE. @param {string} given */
export function assignments(given) {
  return Object.fromEntries(
    lines(given).map((line) => {
      const split = line.indexOf("=");
      if (split < 1) throw new Error(`"${line}" must look like name=value.`);
      return [line.slice(0, split).trim(), line.slice(split + 1).trim()];
    }),
  );
}

/** An address without a scheme is a topic. @param {string} address */
export function splitAddress(address) {
  const [, kind = "topic", name = ""] = /^(?:(\w+):\/\/)?(.*)$/s.exec(address) ?? [];
  return { kind, name };
}
