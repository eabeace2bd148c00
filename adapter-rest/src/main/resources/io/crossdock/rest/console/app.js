// The frame: the login, the menu, and which screen the address names.

import { enter, get, logIn, logOut, Problem } from "./api.js";
import { h, update } from "./dom.js";
import { field, form } from "./parts/forms.js";
import { button, empty, href, notice, slot, toasts } from "./parts/widgets.js";
import { Connect } from "./screens/connect.js";
import { Connections } from "./screens/connections.js";
import { ExchangeDetail, Exchanges } from "./screens/exchanges.js";
import { Explain } from "./screens/explain.js";
import { Jobs } from "./screens/jobs.js";
import { LogDetail } from "./screens/log.js";
import { Logs } from "./screens/logs.js";
import { Memory } from "./screens/memory.js";
import { Mirrors } from "./screens/mirrors.js";
import { Namespaces } from "./screens/namespaces.js";
import { Nodes } from "./screens/nodes.js";
import { Dashboard } from "./screens/overview.js";
import { Policies } from "./screens/policies.js";
import { Publish } from "./screens/publish.js";
import { QueueDetail } from "./screens/queue.js";
import { Queues } from "./screens/queues.js";
import { Sessions } from "./screens/sessions.js";
import { Shards } from "./screens/shards.js";
import { ObjectStore } from "./screens/store.js";
import { Topics } from "./screens/topics.js";
import { Trace } from "./screens/trace.js";
import { Users } from "./screens/users.js";
import { beginSignOn, findSignOn, finishSignOn } from "./sign-on.js";
import { become, may, self as known } from "./user.js";

/** @import { Ability, Self } from "./types.js" */
/** @typedef {[typeof import("./parts/screen.js").Screen, string, ...Ability[]]} Entry its class, its label in the menu, and abilities of which it needs one */

/** @type {Record<string, Record<string, Entry>>} */
const MENU = {
  Watch: {
    overview: [Dashboard, "Overview", "monitor"],
    queues: [Queues, "Queues"],
    queue: [QueueDetail, ""],
    logs: [Logs, "Logs"],
    log: [LogDetail, ""],
    topics: [Topics, "Topics", "receive-topics", "monitor"],
    exchanges: [Exchanges, "Exchanges"],
    exchange: [ExchangeDetail, ""],
    sessions: [Sessions, "Sessions"],
  },
  Try: {
    publish: [Publish, "Publish", "send"],
    explain: [Explain, "Explain", "monitor"],
    trace: [Trace, "Trace", "administer"],
    connect: [Connect, "Connect a client"],
  },
  Operate: {
    connections: [Connections, "Connections", "monitor"],
    policies: [Policies, "Policies", "monitor"],
    bridges: [Jobs, "Bridges and webhooks", "administer"],
    namespaces: [Namespaces, "Namespaces and shares", "monitor"],
    users: [Users, "Users and roles", "monitor"],
  },
  Broker: {
    nodes: [Nodes, "Nodes", "monitor-broker"],
    shards: [Shards, "Shards", "monitor-broker"],
    memory: [Memory, "Memory", "monitor-broker"],
    store: [ObjectStore, "Object store", "monitor-broker"],
    mirrors: [Mirrors, "Mirrors and standby", "administer", "monitor-broker"],
  },
};
const SCREENS = new Map(Object.values(MENU).flatMap((group) => Object.entries(group)));
const THEMES = ["system", "light", "dark"];
const THEME = "crossdock-theme";
const RETRY_MILLIS = 2000;
const REVIEW_MILLIS = 5000;

const main = h("main", { tabindex: -1 });
const selector = h("div", { class: "namespace" });

SCREENS.forEach(([screen], name) => customElements.define(`cd-${name}`, screen));

/** @param {Entry} entry */
const isAllowed = ([, , ...needs]) => !needs.length || may(...needs);

function brand() {
  return h(
    "div",
    { class: "brand" },
    h("img", { src: "console/icon.svg", alt: "", width: 24, height: 24 }),
    "Crossdock",
  );
}

function showScreen() {
  const [, given = "", parameters] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const name = given || (may("monitor") ? "overview" : "queues");
  const entry = SCREENS.get(name);
  const refusal = entry ? "Your roles do not let you use this page." : "There is no such page.";
  main.replaceChildren(
    entry && isAllowed(entry)
      ? new entry[0](new URLSearchParams(parameters))
      : empty(refusal, "Pick one from the menu."),
  );
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = [href(name), href(`${name}s`)].includes(link.getAttribute("href") ?? "") ? "page" : null;
  }
}

function themeButton() {
  const toggle = h("button", {}, `Theme: ${document.documentElement.dataset.theme}`);
  toggle.onclick = () => {
    const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme ?? "") + 1) % THEMES.length];
    localStorage.setItem(THEME, next);
    document.documentElement.dataset.theme = next;
    update(toggle, `Theme: ${next}`);
    window.dispatchEvent(new Event("theme-changed"));
  };
  return toggle;
}

/** A broker that has only default shows no selector. @param {Self} self */
function showSelector({ namespace, namespaces }) {
  if (namespace === "default" && namespaces.length < 2) return selector.replaceChildren();
  const choice = field("Namespace", "entered", { options: namespaces, value: namespace });
  choice.onchange = () => {
    enter(String(choice.querySelector("select")?.value));
    // An answer about the namespace that is being left no longer counts.
    become({ ...known });
    // What the address names, such as a queue, belongs to that namespace.
    history.replaceState(null, "", document.querySelector("nav a[aria-current]")?.getAttribute("href") ?? href(""));
    start();
  };
  selector.replaceChildren(choice);
}

/** @param {Self} self */
function showFrame(self) {
  become(self);
  toasts.replaceChildren();
  showSelector(self);
  const links = Object.entries(MENU).map(([group, items]) => {
    const offered = Object.entries(items).filter(([, entry]) => entry[1] && isAllowed(entry));
    return [
      offered.length > 0 && h("span", { class: "group" }, group),
      ...offered.map(([name, [, label]]) => h("a", { href: href(name) }, label)),
    ];
  });
  const account = self.loginsRequired
    ? [
        h("span", { class: "faint" }, `Logged in as ${self.user}`),
        h("button", { onclick: () => showLogin() }, "Log out"),
      ]
    : [h("span", { class: "faint" }, "Logins are off")];
  document.body.replaceChildren(
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip the menu"),
    h(
      "div",
      { class: "frame" },
      h("div", { class: "side" }, h("nav", {}, brand(), selector, links, h("footer", {}, account, themeButton()))),
      main,
    ),
    toasts,
  );
  showScreen();
}

/** @param {string} [why] */
function showLogin(why) {
  logOut();
  if (document.querySelector(".login")) return;
  main.replaceChildren();
  const login = form(
    [
      field("User", "user", {
        autocomplete: "username",
        hint: "Or NAMESPACE:USER. Leave it empty to log in with a token.",
      }),
      field("Password or token", "password", { type: "password", autocomplete: "current-password", required: true }),
    ],
    "Log in",
    async ({ user, password }) => {
      // As in other protocols, NAMESPACE:USER names a namespace. No user's name holds a colon.
      const colon = user.indexOf(":");
      logIn(user.slice(colon + 1), password);
      enter(user.slice(0, Math.max(0, colon)));
      showFrame(await get("/self"));
    },
  );
  document.title = "Log in · Crossdock";
  const offer = slot();
  findSignOn().then(
    (signOn) =>
      signOn &&
      update(
        offer,
        button("Use single sign-on", () => beginSignOn(signOn)),
      ),
  );
  document.body.replaceChildren(
    h("div", { class: "card login" }, brand(), why && notice("warn", why), offer, login),
    toasts,
  );
  login.querySelector("input")?.focus();
}

/** Takes up the issuer's answer, if the page was opened with one. Returns false once it has shown why that failed. */
async function returnFromIssuer() {
  try {
    const token = await finishSignOn();
    if (token) {
      logIn("", token);
      await get("/self");
    }
    return true;
  } catch (error) {
    showLogin();
    document.querySelector(".login")?.append(notice("bad", /** @type {Error} */ (error).message));
    return false;
  }
}

async function start() {
  try {
    showFrame(await get("/self"));
  } catch (error) {
    if (error instanceof Problem && error.status === 401) return;
    // The chosen namespace may have been deleted, or the user's role in it.
    if (error instanceof Problem && [403, 404].includes(error.status)) {
      if (enter("")) return start();
      showLogin();
      document.querySelector(".login")?.append(notice("bad", error.message));
      return;
    }
    document.body.replaceChildren(
      h("div", { class: "card login" }, brand(), notice("bad", /** @type {Error} */ (error).message)),
    );
    setTimeout(start, RETRY_MILLIS);
  }
}

/** The broker tells nobody which users exist, so it has the same words for a deleted user as for a wrong password. @param {string | null} refusal null if no login was sent */
function whyLoggedOut(refusal) {
  if (refusal === null) return main.isConnected ? "Logins have been turned on." : undefined;
  return refusal.startsWith("wrong user name")
    ? "You were logged out, because your password has been changed or your user has been deleted."
    : `You were logged out: ${refusal}`;
}

/** Roles change while a page is open, and the menu and the buttons follow them. */
async function reviewUser() {
  if (!main.isConnected || document.hidden) return;
  const before = known;
  /** @type {Self | undefined} */
  const now = await get("/self").catch((error) => void ([403, 404].includes(error.status) && start()));
  if (!now || before !== known || !main.isConnected || JSON.stringify(now) === JSON.stringify(before)) return;
  if (String(now.may) !== String(before.may) || now.loginsRequired !== before.loginsRequired) return showFrame(now);
  become(now);
  showSelector(now);
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";
window.addEventListener("login-needed", (event) => showLogin(whyLoggedOut(/** @type {CustomEvent} */ (event).detail)));
window.addEventListener("namespaces-changed", reviewUser);
setInterval(reviewUser, REVIEW_MILLIS);
window.addEventListener("hashchange", () => {
  if (!main.isConnected) return;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  showScreen();
  main.focus({ preventScroll: true });
  window.scrollTo(0, 0);
});
// The slash goes to a screen's search box.
window.addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  const typing = event.target instanceof Element && event.target.closest("input, textarea, dialog");
  if (event.key === "/" && !typing && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});
if (await returnFromIssuer()) start();
