// Single sign-on at the broker's OpenID Connect issuer: the authorization code flow, with PKCE (RFC 7636).

const PENDING = "crossdock-sign-on";

/** @typedef {{issuer: string, authorizationEndpoint: string, tokenEndpoint: string, clientId: string, scope: string}} SignOn */

/** @param {Uint8Array} bytes */
const base64Url = (bytes) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
const random = () => base64Url(crypto.getRandomValues(new Uint8Array(32)));
const ownAddress = () => location.origin + location.pathname;

/** Undefined if the broker offers none. @returns {Promise<SignOn | undefined>} */
export async function findSignOn() {
  /** @type {any} */
  const found = await fetch("console/sign-on.json").then(
    (response) => (response.ok ? response.json() : {}),
    () => ({}),
  );
  return found.clientId ? found : undefined;
}

/** Leaves for the issuer, which sends the browser back with a code. @param {SignOn} signOn */
export async function beginSignOn(signOn) {
  if (!isSecureContext) throw new Error("Single sign-on needs the console's HTTPS address.");
  const [state, verifier] = [random(), random()];
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  sessionStorage.setItem(PENDING, JSON.stringify({ signOn, state, verifier, screen: location.hash }));
  const target = new URL(signOn.authorizationEndpoint);
  Object.entries({
    response_type: "code",
    client_id: signOn.clientId,
    redirect_uri: ownAddress(),
    scope: signOn.scope,
    state,
    code_challenge: base64Url(new Uint8Array(digest)),
    code_challenge_method: "S256",
  }).forEach(([name, value]) => target.searchParams.set(name, value));
  location.assign(target);
}

/** Gives the access token if the address holds the issuer's answer. @returns {Promise<string | undefined>} */
export async function finishSignOn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("code") && !answer.has("error")) return undefined;
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? "null");
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", ownAddress() + (pending?.screen ?? ""));
  // Another site could otherwise log this tab in as a user of its choice.
  if (!pending || answer.get("state") !== pending.state) throw new Error("This tab did not begin that sign-on.");
  /** @type {SignOn} */
  const { issuer, tokenEndpoint, clientId } = pending.signOn;
  if ((answer.get("iss") ?? issuer) !== issuer) throw new Error("The answer came from another issuer.");
  if (answer.has("error")) throw refusal(Object.fromEntries(answer));
  const response = await fetch(tokenEndpoint, {
    method: "POST",
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(30_000),
    body: new URLSearchParams({
      grant_type: "authorization_code",
      code: answer.get("code") ?? "",
      redirect_uri: ownAddress(),
      client_id: clientId,
      code_verifier: pending.verifier,
    }),
  }).catch(() => {
    throw new Error("The issuer does not answer, or does not allow this page's origin.");
  });
  const fields = await response.json().catch(() => ({}));
  if (!response.ok || typeof fields.access_token !== "string") throw refusal(fields);
  return fields.access_token;
}

/** @param {Record<string, string>} fields */
function refusal(fields) {
  return new Error(`The issuer refused: ${fields.error_description ?? fields.error ?? "it gave no token"}`);
}
