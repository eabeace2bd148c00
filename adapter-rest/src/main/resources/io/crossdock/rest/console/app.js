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
import { Namespaces } from "./screens/namespaces.js";
import { Nodes } from "./screens/nodes.js";
import { Dashboard, forgetCharts } from "./screens/overview.js";
import { Publish } from "./screens/publish.js";
import { QueueDetail } from "./screens/queue.js";
import { Queues } from "./screens/queues.js";
import { Topics } from "./screens/topics.js";
import { Trace } from "./screens/trace.js";
import { Users } from "./screens/users.js";
import { beginSignOn, findSignOn, finishSignOn } from "./sign-on.js";

/** @import { Self } from "./types.js" */

const SCREENS = new Map(
  Object.entries({
    overview: Dashboard,
    queues: Queues,
    queue: QueueDetail,
    logs: Logs,
    log: LogDetail,
    topics: Topics,
    exchanges: Exchanges,
    exchange: ExchangeDetail,
    publish: Publish,
    explain: Explain,
    trace: Trace,
    connect: Connect,
    connections: Connections,
    nodes: Nodes,
    bridges: Jobs,
    namespaces: Namespaces,
    users: Users,
  }),
);
const MENU = {
  Watch: { overview: "Overview", queues: "Queues", logs: "Logs", topics: "Topics", exchanges: "Exchanges" },
  Try: { publish: "Publish", explain: "Explain", trace: "Trace", connect: "Connect a client" },
  Operate: {
    connections: "Connections",
    nodes: "Nodes",
    bridges: "Bridges and webhooks",
    namespaces: "Namespaces",
    users: "Users and roles",
  },
};
const THEMES = ["system", "light", "dark"];
const THEME = "crossdock-theme";
const RETRY_MILLIS = 2000;

const main = h("main", { tabindex: -1 });
const selector = h("div", { class: "namespace" });
let home = "overview";

SCREENS.forEach((screen, name) => customElements.define(`cd-${name}`, screen));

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
  const name = given || home;
  const Chosen = SCREENS.get(name);
  main.replaceChildren(
    Chosen ? new Chosen(new URLSearchParams(parameters)) : empty("There is no such page.", "Pick one from the menu."),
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
    // What the address names, such as a queue, belongs to the namespace that is being left.
    history.replaceState(null, "", document.querySelector("nav a[aria-current]")?.getAttribute("href") ?? href(""));
    start();
  };
  selector.replaceChildren(choice);
}

/** @param {Self} self */
function showFrame(self) {
  forgetCharts();
  toasts.replaceChildren();
  showSelector(self);
  const seesNodes = self.administersBroker || self.namespace === "default";
  home =
    !self.loginsRequired || self.roles.some((role) => role === "admin" || role === "monitor") ? "overview" : "queues";
  const links = Object.entries(MENU).map(([group, items]) => [
    h("span", { class: "group" }, group),
    ...Object.entries(items)
      .filter(([name]) => name !== "nodes" || seesNodes)
      .map(([name, label]) => h("a", { href: href(name) }, label)),
  ]);
  const account = self.loginsRequired
    ? [h("span", { class: "faint" }, `Logged in as ${self.user}`), h("button", { onclick: showLogin }, "Log out")]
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

function showLogin() {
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
  document.body.replaceChildren(h("div", { class: "card login" }, brand(), offer, login), toasts);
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

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";
window.addEventListener("login-needed", showLogin);
window.addEventListener("namespaces-changed", () => get("/self").then(showSelector, start));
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
