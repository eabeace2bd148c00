// Uses the console's screens in headless Chromium, against a running `crossdock demo`. See console-browser.js.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const it = require("./console-browser.js");

const { answer, base, bodies, fill, logIn, open, press, region, rest, rowOf, screenshots, see, shot } = it;
const MARKUP = '<img src=x onerror="document.title=1">';

let page;
it.start((opened) => (page = opened));

test("the overview shows the bakery, and leads from its mistyped topic to the fix", async () => {
  await page.goto(base);
  for (const name of ["ovens-harbour", "till-market", "order-service", "weekly-report", "wall-display"]) {
    await page.locator("cd-flow-map .name", { hasText: name }).first().waitFor();
  }
  // Only so that the charts in the picture have a past.
  if (screenshots) await page.waitForTimeout(Number(process.env.CHART_MILLIS ?? 30_000));
  await shot("overview");
  await rowOf("bakery/harbour/ovn/2").getByRole("link", { name: "Explain" }).click();
  await see("level 3 is 'ovn'", rowOf("wall-display"));
  await shot("explain");
  await press("topic://bakery/harbour/oven/2");
  await see("wall-display", region("Receivers"));
  await see("selector", rowOf("queue://oven-alerts"));
});

test("a queue is made, and its messages are read, moved, resent and deleted", async () => {
  await open("queues");
  await rowOf("oven-alerts").waitFor();
  await shot("queues");
  await press("New queue");
  await fill({ name: "orders" });
  await press("Create");
  await see("'orders' exists already");
  await shot("dialog");
  await answer("Create", { name: "mail" });
  await see("Nobody reads this queue");
  await rest("PUT", "/queues/aside");
  const json = '{"id":12345678901234567890}';
  await rest("POST", "/queues/mail/messages", [{ body: json, properties: { [MARKUP]: MARKUP } }, { body: MARKUP }, { body: "c" }]);
  await press("Browse");
  await press(json);
  await see('"id": 12345678901234567890');
  await see(MARKUP, page.locator("dialog"));
  await shot("message");
  await press("Hex");
  await see("7b 22 69 64");
  await page.keyboard.press("Escape");
  for (const [body, verb, values] of [[MARKUP, "Move", { to: "aside" }], [json, "Resend", { to: "queue://aside" }], [json, "Delete"]]) {
    await rowOf(body).getByRole("checkbox").check();
    await press(verb);
    await answer(verb, values);
    await page.locator("button:disabled", { hasText: "Move" }).waitFor();
  }
  assert.deepEqual([await bodies("mail"), await bodies("aside")], [["c"], [MARKUP, json]]);
  await press("Purge");
  // Enter alone must not destroy anything.
  await page.keyboard.press("Enter");
  await page.locator("dialog").waitFor({ state: "detached" });
  assert.deepEqual(await bodies("mail"), ["c"]);
  await see("No consumer is attached.");
});

test("a dead letter is redriven", async () => {
  await rest("PUT", "/queues/fragile", { deadLetterQueue: "broken" });
  await rest("POST", "/queues/fragile/messages", { body: "vase" });
  const [{ receipt }] = (await rest("POST", "/queues/fragile/receive?max=1")).messages;
  await rest("POST", `/queues/fragile/receipts/${receipt}/reject?reason=cracked`);
  await open("queue?name=broken");
  await see("rejected: cracked");
  await shot("dead-letters");
  await press("Redrive all");
  await answer("Redrive");
  await see("1 message went back.");
  assert.deepEqual(await bodies("fragile"), ["vase"]);
});

test("a log is read from an offset and followed, and a group is rewound", async () => {
  await open("logs");
  await rowOf("sales").waitFor();
  await shot("logs");
  await page.getByRole("link", { name: "sales" }).click();
  await see("kafka", rowOf("weekly-report"));
  await see("cents", region("Records"));
  await shot("log");
  await rest("POST", "/logs/days/records", ["mon", "tue", "wed"].map((body) => ({ body, key: "k" })));
  await rest("PUT", "/logs/days/groups/diary");
  await open("log?name=days");
  await see("mon", region("Records"));
  await fill({ from: "2" });
  await press("Read");
  await rowOf("mon").waitFor({ state: "detached" });
  await see("wed");
  await press("Rewind");
  await answer("Rewind");
  await see("The lag of diary is now 3.");
  await press("Follow");
  await see("Following from 2");
  await rest("POST", "/logs/days/records", { body: "thu" });
  await see("thu", region("Records"));
});

test("the tree shows retained values, and a topic is tailed", async () => {
  await open("topics");
  await see("celsius", region("Tree"));
  await page.getByTitle("Tail bakery/market/oven/1").click();
  await region("Live tail").locator("tbody tr").nth(2).waitFor();
  await shot("topics");
  await press("Stop");
  await see("Stopped");
});

test("an exchange is made, bound, unbound and deleted", async () => {
  await open("exchanges");
  await press("New exchange");
  await answer("Create", { name: "sorter" });
  await press("Bind");
  await answer("Bind", { to: "queue://aside", key: "a.#" });
  await see("a.#", rowOf("queue://aside"));
  await shot("exchange");
  await press("Unbind");
  await answer("Unbind");
  await see("Nothing is bound.");
  await press("Delete exchange");
  await answer("Delete");
  await rowOf("amq.topic").waitFor();
  assert.equal(await rowOf("sorter").count(), 0);
});

test("a message is published, and one that nothing takes leads to explain", async () => {
  await open("publish");
  await fill({ address: "queue://posted", body: "hello", properties: "lang=en" });
  await press("Publish");
  await answer("Create and send");
  await see("Sent 5 bytes to");
  assert.deepEqual((await rest("GET", "/queues/posted/messages")).messages[0].properties, { lang: "en" });
  await fill({ address: "bakery/market/ordres" });
  await press("Publish");
  await see("Explain why");
  await shot("publish");
  await page.getByRole("link", { name: "Explain why" }).click();
  await see("topic://bakery/market/orders");
});

test("a trace crosses from REST to JMS and Kafka", async () => {
  await open("trace");
  await fill({ filter: "bakery/+/orders" });
  await press("Start");
  await see("delivered", rowOf("order-service"));
  await rowOf("settled").waitFor();
  await shot("trace");
  await fill({ filter: "bakery/+/sales" });
  await press("Start");
  await see("log://sales", rowOf("weekly-report"));
  await fill({ filter: "log://reports" });
  await press("Start");
  await see("centsByWeek", rowOf("accepted"));
});

test("a consumer is disconnected from its queue, and the reason is listed", async () => {
  await open("queue?name=orders");
  await rowOf("order-service").waitFor();
  await page.locator(".figures .card", { hasText: /^In(?!0\/)[\d.]+\/s$/ }).waitFor();
  await shot("queue");
  await press("Disconnect", rowOf("order-service"));
  await answer("Disconnect");
  await open("connections");
  await see("closed by the operator", rowOf("order-service", region("Recent disconnects")));
  await shot("connections");
  await page.getByRole("searchbox").fill("wall");
  await rowOf("ovens-market").waitFor({ state: "detached" });
  await rowOf("wall-display").waitFor();
  await page.getByRole("searchbox").fill("order-service");
  await rowOf("order-service", region("Open")).waitFor();
});

test("a bridge is made, carries a message, and is deleted", async () => {
  const { listeners } = await rest("GET", "/listeners");
  await rest("PUT", "/queues/arrived", { topics: ["there/#"] });
  await rest("POST", "/queues/leaving/messages", { body: "parcel" });
  await open("bridges");
  await press("New bridge");
  await shot("bridge-form");
  await answer("Create", { name: "loop", url: `mqtt://${listeners.mqtt}`, local: "queue://leaving", remote: "there/1" });
  await see("running", rowOf("loop"));
  const { messages } = await rest("POST", "/queues/arrived/receive?max=1&wait=20s");
  assert.equal(messages[0].body, "parcel");
  await shot("bridge");
  await press("Delete");
  await answer("Delete");
  await see("There are no bridges.");
});

test("a webhook is made and deleted", async () => {
  await press("New webhook");
  await answer("Create", { name: "copy", queue: "posted", url: `${base}/v1/queues/aside/messages` });
  await see("running", rowOf("copy"));
  await shot("bridges");
  await press("Delete");
  await answer("Delete");
  await see("There are no webhooks.");
});

test("nodes and snippets are reached by keyboard, in either theme", async () => {
  await page.getByRole("link", { name: "Users and roles" }).focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await see("serving");
  await shot("nodes");
  await open("connect");
  await see(`-p ${(await rest("GET", "/listeners")).listeners.mqtt.split(":").at(-1)} `);
  await shot("connect");
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await ground(), light);
  await open("overview");
  await see("till-market", page.locator("cd-flow-map .name"));
  // The broker has recorded the bakery's traffic meanwhile, with no page asking for it.
  await see("mqtt", region("Messages in, per second"));
  await press("Theme: system");
  assert.equal(await ground(), light);
  // The later pictures follow the system's theme.
  await press("Theme: light");
  await press("Theme: dark");
});

test("one of 10,000 queues is found, and a name stays text", async () => {
  const names = Array.from({ length: 10_000 }, (_, index) => `bulk.${String(index).padStart(4, "0")}`);
  await rest("POST", "/definitions", { queues: Object.fromEntries([...names, MARKUP].map((name) => [name, {}])) });
  await open("queues");
  await see(MARKUP);
  await press("Next");
  await see("bulk.0070");
  await page.keyboard.press("/");
  await page.keyboard.type("k.9876");
  await see("bulk.9876");
  assert.equal(await page.locator("tbody tr").count(), 1);
  await open(`queue?name=${encodeURIComponent(MARKUP)}`);
  await press("Delete queue");
  await answer("Delete");
  await open("overview");
  await see(/^10,0\d\d$/);
});

test("the first user turns the login on", async () => {
  await open("users");
  await press("New role");
  await answer("Save", { name: "oven", send: "topic://bakery/#" });
  await press("New user");
  await answer("Save", { name: "ada", password: "s\u00e9cret" });
  await see("Logins have been turned on.");
  await fill({ user: "ada", password: "wrong" }, page.locator(".login"));
  await page.keyboard.press("Enter");
  await page.locator(".login .notice.bad").waitFor();
  await shot("login");
  await fill({ password: "s\u00e9cret" });
  await page.keyboard.press("Enter");
  await see("admin", rowOf("ada"));
  await page.reload();
  await see("topic://bakery/#", rowOf("oven"));
  await shot("users");
  await press("Log out");
  await page.reload();
  await page.locator(".login").waitFor();
});

const selector = () => page.locator("nav select");

test("namespaces, a share and their users are made, and the selector moves between them", async () => {
  await logIn("ada", "s\u00e9cret");
  it.login = it.basic("ada", "s\u00e9cret");
  assert.equal(await selector().count(), 0);
  await open("namespaces");
  for (const name of ["shop", "rival"]) {
    await press("New namespace");
    await answer("Save", { name, maxConnections: "77" });
    await rowOf(name).waitFor();
  }
  await press("Quotas", rowOf("shop"));
  await shot("quotas");
  await answer("Save", { maxDisk: "3GiB" });
  await see("of 3.0 GiB", rowOf("shop"));
  await see("of 77", rowOf("shop"));
  await press("New share");
  await page.locator("[name=to]").selectOption("rival");
  await shot("share-form");
  await answer("Create", { name: "rival-feed", address: "topic://bakery/#" });
  await see("topic://bakery/#", region("Shares"));
  await shot("namespaces");

  await open("users");
  for (const [name, namespace, namespaces] of [["sam", "shop", ""], ["rival-boss", "rival", "default=oven"]]) {
    await press("New user");
    await page.locator("dialog [name=namespace]").selectOption(namespace);
    await answer("Save", { name, password: "pw", roles: "admin", namespaces });
  }
  await press("Edit", rowOf("rival-boss"));
  await shot("user-form");
  await answer("Save", { roles: "monitor" });
  const { roles, namespace, namespaces } = await rest("GET", "/users/rival-boss");
  assert.deepEqual([roles, namespace, namespaces], [["monitor"], "rival", { default: ["oven"] }]);
  await shot("users-in-namespaces");

  await rest("PUT", "/queues/rival-jobs?namespace=rival", { topics: ["#"] });
  await rest("POST", "/logs/rival-log/records?namespace=rival", { body: "rival record" });
  await rest("POST", "/queues/orders/messages?namespace=shop", { body: "a cart" });
  await open("queue?name=orders");
  await selector().selectOption("rival");
  await rowOf("rival-jobs").waitFor();
  await page.reload();
  await rowOf("rival-jobs").waitFor();
  assert.equal(await page.locator("tbody tr").count(), 1);
});

test("a namespace's administrator sees nothing of another on any screen", async () => {
  await press("Log out");
  await logIn("sam", "pw");
  const answers = [];
  const keep = (response) => response.url().includes("/v1/") && answers.push(response.text().catch(() => ""));
  page.on("response", keep);
  const menu = await page.locator("nav a").evaluateAll((links) => links.map((link) => link.hash.slice(2)));
  assert.ok(menu.includes("namespaces") && !menu.includes("nodes"), menu);
  const shown = [];
  for (const screen of [...menu, "nodes", "queue?name=orders", "explain?address=queue%3A%2F%2Forders"]) {
    await open(screen);
    await page.locator("main > :not([aria-busy])").waitFor();
    if (screen.startsWith("queue?")) await see("a cart");
    if (screen.startsWith("explain?")) await region("Receivers").waitFor();
    shown.push(await page.locator("body").innerText());
  }
  page.off("response", keep);
  const all = [...shown, ...(await Promise.all(answers))].join("\n");
  assert.doesNotMatch(all, /\brival|bakery|oven|till-|wall-display|order-service|bulk\.|\bada\b/);
  assert.match(all, /-u shop:sam /);
  assert.deepEqual(await selector().locator("option").allTextContents(), ["shop"]);
  assert.doesNotMatch(shown[menu.indexOf("namespaces")], /New namespace|Quotas|Delete/);
});

test("a namespace is deleted only once its name is typed, even from within", async () => {
  await press("Log out");
  await logIn("rival:ada", "s\u00e9cret");
  assert.equal(await selector().inputValue(), "rival");
  await open("namespaces");
  await press("Delete", rowOf("rival", region("Namespaces")));
  await see("1 queue, 1 log");
  await fill({ typed: "shop" });
  await press("Delete", page.locator("dialog"));
  await see("That is not its name.");
  await shot("delete-namespace");
  await answer("Delete", { typed: "rival" });
  await see("Nothing is shared.");
  assert.deepEqual(await selector().locator("option").allTextContents(), ["default", "shop"]);
});
