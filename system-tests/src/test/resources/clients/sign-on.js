// Signs in to the console in headless Chromium, at an issuer that lets Ann in without asking.
// Arguments: the broker's HTTP port, and the browser.
const assert = require("node:assert/strict");
const { after, before, test } = require("node:test");
const { chromium } = require("playwright-core");

const [port, executablePath] = process.argv.slice(2);
const base = `http://127.0.0.1:${port}`;

let browser;

before(async () => (browser = await chromium.launch({ executablePath })));
after(() => browser.close());

async function open(path) {
  const page = await browser.newPage();
  await page.goto(base + path);
  return page;
}

const signOn = (page) => page.getByRole("button", { name: "Use single sign-on" }).click();

test("it returns to the screen that was asked for, with no code left in the address", async () => {
  const page = await open("/#/queues");
  await signOn(page);
  await page.getByText("Logged in as ann").waitFor();
  assert.equal(page.url(), `${base}/#/queues`);
});

test("an answer with another state is not redeemed", async () => {
  const page = await open("/");
  await page.route(/\/authorize/, (route) => route.fulfill({ body: "the issuer's login page" }));
  await signOn(page);
  await page.getByText("the issuer's login page").waitFor();
  await page.goto(`${base}/?code=foreign&state=foreign`);
  await page.getByText("This tab did not begin that sign-on.").waitFor();
});

test("the issuer's refusal is shown", async () => {
  const page = await open("/");
  await page.route(/\/token/, (route) =>
    route.continue({ postData: route.request().postData().replace("code_verifier=", "code_verifier=x") }),
  );
  await signOn(page);
  await page.getByText("The issuer refused: invalid_grant").waitFor();
});
