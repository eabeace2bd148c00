// The REST API, which is all that the console uses. A login lasts as long as its tab.

const LOGIN = "crossdock-login";
const NAMESPACE = "crossdock-namespace";

export class Problem extends Error {
  /** @param {number} status zero if the broker did not answer @param {string} detail @param {any} [fields] */
  constructor(status, detail, fields = {}) {
    super(detail);
    this.status = status;
    this.fields = fields;
  }
}

/** A number with more digits than JavaScript's own can hold. It is shown and sent back as it came. */
class Exact {
  /** @param {string} digits */
  constructor(digits) {
    this.digits = digits;
  }

  valueOf() {
    return Number(this.digits);
  }

  toString() {
    return this.digits;
  }

  toJSON() {
    return /** @type {any} */ (JSON).rawJSON(this.digits);
  }
}

/** @param {string} json */
function parse(json) {
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" &&
    context &&
    context.source.length > 15 &&
    !Number.isSafeInteger(value) &&
    (Number.isInteger(value) || String(value) !== context.source)
      ? new Exact(context.source)
      : value;
  return JSON.parse(json, /[\d.]{16}/.test(json) ? keepDigits : undefined);
}

/** @param {string} user empty for a token @param {string} secret */
export function logIn(user, secret) {
  const pair = String.fromCharCode(...new TextEncoder().encode(`${user}:${secret}`));
  sessionStorage.setItem(LOGIN, user ? `Basic ${btoa(pair)}` : `Bearer ${secret}`);
}

export function logOut() {
  sessionStorage.removeItem(LOGIN);
  enter("");
}

/** Makes later requests in a namespace, and returns whether one was chosen before. @param {string} namespace empty for the user's own */
export function enter(namespace) {
  const before = sessionStorage.getItem(NAMESPACE);
  sessionStorage.setItem(NAMESPACE, namespace);
  return Boolean(before);
}

/**
 * A template for paths, which encodes what is put into it.
 * @param {TemplateStringsArray} parts @param {...(string | number)} values
 */
export function url(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** A query without its empty values. @param {Record<string, string | number | undefined>} values */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? `?${given.map(([name, value]) => url`${name}=${String(value)}`).join("&")}` : "";
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {{signal?: AbortSignal, conditions?: Record<string, string>}} [how] */
async function open(method, path, body, { signal, conditions } = {}) {
  const headers = new Headers(conditions);
  if (body !== undefined) headers.set("Content-Type", "application/vnd.crossdock+json");
  const login = sessionStorage.getItem(LOGIN);
  if (login) headers.set("Authorization", login);
  const namespace = sessionStorage.getItem(NAMESPACE);
  if (namespace) headers.set("Crossdock-Namespace", namespace);
  // Without credentials of its own, the browser shows no login box on a 401.
  const response = await fetch(`v1${path}`, {
    method,
    headers,
    signal,
    credentials: "omit",
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Problem(0, "The broker does not answer.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The answer was ${response.status}.` }));
  // An answer to an earlier login must not end the one that has taken its place.
  if (response.status === 401 && login === sessionStorage.getItem(LOGIN)) {
    window.dispatchEvent(new CustomEvent("login-needed", { detail: login && problem.detail }));
  }
  const advice = response.status === 412 && conditions?.["If-Match"] ? ". Close this form, and look again." : "";
  throw new Problem(response.status, problem.detail + advice, problem);
}

/** @param {Response} response @returns {Promise<any>} */
async function documentOf(response) {
  const json = await response.text().catch(() => {
    throw new Problem(0, "The broker's answer broke off.");
  });
  return json ? parse(json) : {};
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {Record<string, string>} [conditions] headers */
export async function send(method, path, body, conditions) {
  return documentOf(await open(method, path, body, { conditions }));
}

/** A definition, with the version that a change of it must name. @param {string} path */
export async function read(path) {
  const response = await open("GET", path);
  return { document: await documentOf(response), version: response.headers.get("ETag") };
}

/** @param {string} path */
export function get(path) {
  return send("GET", path);
}

/** Gives the fallback for one kind of refusal. @template T @param {number} status @param {T} fallback */
export function unless(status, fallback) {
  return (/** @type {unknown} */ error) => {
    if (error instanceof Problem && error.status === status) return fallback;
    throw error;
  };
}

/**
 * Reads server-sent events until they end or the signal stops them. EventSource cannot send a login.
 * @param {string} path @param {AbortSignal} signal
 * @param {(event: string, data: any) => void} take also gets "open", once the stream has begun
 */
export async function follow(path, signal, take) {
  try {
    const response = await open("GET", path, undefined, { signal });
    const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    take("open", null);
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const blocks = (rest + chunk.value).split("\n\n");
      rest = blocks.pop() ?? "";
      for (const lines of blocks.map((block) => block.split("\n"))) {
        const field = (/** @type {string} */ name) => lines.find((line) => line.startsWith(name))?.slice(name.length);
        const data = field("data: ");
        if (data && field("event: ") === "ended") throw new Problem(410, JSON.parse(data).detail);
        if (data) take(field("event: ") ?? "message", parse(data));
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error instanceof Problem ? error : new Problem(0, "The connection was lost.");
  }
}
