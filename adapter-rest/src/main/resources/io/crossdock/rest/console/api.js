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

/** @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
async function open(method, path, body, signal) {
  const headers = new Headers(body === undefined ? {} : { "Content-Type": "application/vnd.crossdock+json" });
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
  if (response.status === 401) window.dispatchEvent(new Event("login-needed"));
  const problem = await response.json().catch(() => ({ detail: `The answer was ${response.status}.` }));
  throw new Problem(response.status, problem.detail, problem);
}

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export async function send(method, path, body) {
  const response = await open(method, path, body);
  return response.status === 204 ? {} : response.json();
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
    const response = await open("GET", path, undefined, signal);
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
        if (data) take(field("event: ") ?? "message", JSON.parse(data));
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error instanceof Problem ? error : new Problem(0, "The connection was lost.");
  }
}
