// What the console's tests share: a page in headless Chromium, and the verbs that use it.
// Their arguments are the broker's HOST:PORT, the browser, and optionally a folder for screenshots.
const assert = require("node:assert/strict");
const { after, afterEach, before } = require("node:test");
const { chromium } = require("playwright-core");

const [address, executablePath, screenshots] = process.argv.slice(2);
const base = `http://${address}`;
const problems = [];
const it = { base, screenshots, browser: null, page: null, login: {} };

it.basic = (user, password) => ({ Authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` });

/** A body that is a string is sent as it is. */
it.rest = async (method, path, body) => {
  const answer = await fetch(`${base}/v1${path}`, {
    method,
    body: typeof body === "string" ? body : JSON.stringify(body),
    headers: { "Content-Type": "application/vnd.crossdock+json", ...it.login },
  });
  const text = await answer.text();
  assert.ok(answer.ok, text);
  return text && JSON.parse(text);
};

it.bodies = async (queue) => (await it.rest("GET", `/queues/${queue}/messages`)).messages.map((each) => each.body);
it.open = (screen) => it.page.goto(`${base}/#/${screen}`);
it.see = (text, within = it.page) => within.getByText(text).first().waitFor();
it.buttonOf = (name, within = it.page) => within.getByRole("button", { name, exact: true }).first();
it.press = (name, within) => it.buttonOf(name, within).click();
it.region = (name) => it.page.getByRole("region", { name, exact: true });
it.rowOf = (text, within = it.page) => within.locator("tr", { hasText: text }).first();
it.dialog = () => it.page.locator("dialog");

/** Checks that nothing is cut off at the side, and keeps a picture in each theme if that was asked for. */
it.shot = async (name) => {
  const cut = await it.page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll(".scroll, dialog")]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.textContent.slice(0, 80)),
  );
  assert.deepEqual(cut, [], `${name} is too wide`);
  for (const colorScheme of screenshots ? ["dark", "light"] : []) {
    await it.page.emulateMedia({ colorScheme });
    await it.page.evaluate(() => window.dispatchEvent(new Event("theme-changed")));
    const fullPage = (await it.dialog().count()) === 0;
    await it.page.screenshot({ path: `${screenshots}/${name}-${colorScheme}.png`, fullPage });
  }
};

it.fill = async (values, within = it.page) => {
  for (const [name, value] of Object.entries(values)) await within.locator(`[name=${name}]`).fill(value);
};

/** Fills in the open dialog, sends it, and waits for it to close. */
it.answer = async (verb, values = {}) => {
  await it.fill(values, it.dialog());
  await it.press(verb, it.dialog());
  await it.dialog().waitFor({ state: "detached" });
};

it.logIn = async (user, password) => {
  await it.fill({ user, password }, it.page.locator(".login"));
  await it.page.keyboard.press("Enter");
  await it.page.locator("nav").waitFor();
};

async function launch() {
  it.browser = await chromium.launch({ executablePath });
  // The zone is not UTC, so that a time which is shown in one and read in the other would be noticed.
  it.page = await it.browser.newPage({ viewport: { width: 1280, height: 800 }, timezoneId: "Asia/Kolkata" });
  it.page.on("pageerror", (error) => problems.push(error.stack));
  it.page.on("request", (request) => request.url().startsWith(base) || problems.push(request.url()));
  // A refusal is logged too, and tests provoke those. A breach of the security policy would show here.
  it.page.on("console", (line) => line.type() === "error" && !/status of 4/.test(line.text()) && problems.push(line.text()));
}

/** Opens the page before the first test, and then hands it to the set-up. */
it.start = (setUp) => before(() => launch().then(() => setUp(it.page)));

afterEach(async () => {
  assert.deepEqual(problems.splice(0), []);
  assert.equal(await it.page.locator("main img, dialog img").count(), 0);
});

after(() => it.browser.close());

module.exports = it;
