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

/** @param {Subscription[]} all */
export const topics = (all) =>
  all.map((each) => (typeof each === "string" ? each : `${each.filter} where ${each.selector}`)).join(", ");

/** @param {unknown} value */
export const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));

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
