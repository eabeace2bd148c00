// Holds the console to what it must never get wrong, as an administrator and as users with few rights. See console-browser.js.
// The broker has an object store and the user admin, and may be a cluster. STANDBY is set if another site follows it.
const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { test } = require("node:test");
const { promisify } = require("node:util");
const it = require("./console-browser.js");

const { answer, base, bodies, buttonOf, dialog, fill, logIn, open, press, region, rest, rowOf, see, shot } = it;
const PASSWORD = "pass word";
const WORK = ["topic://rita/#", "queue://rita.*", "log://rita.*"];
const run = promisify(execFile);

let page;
let current;

const each = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const gone = (locator) => locator.waitFor({ state: "detached" });
const menu = () => page.locator("nav a").allTextContents();
const offered = () => page.locator("main :is(button, a.button):not(.link, .small)").allTextContents();
const loaded = () => page.locator("main > :not([aria-busy])").waitFor();

async function become(user) {
  if (user === current) return;
  await page.evaluate(() => sessionStorage.clear());
  await open("connect");
  await page.reload();
  await logIn(user, PASSWORD);
  current = user;
}

/** Moves the first messages of a queue to its dead-letter queue. */
async function reject(queue, max) {
  const { messages } = await rest("POST", `/queues/${queue}/receive?max=${max}`);
  await rest("POST", `/queues/${queue}/settle`, { receipts: messages.map(({ receipt }) => receipt), outcome: "reject" });
}

it.start(async (opened) => {
  page = opened;
  it.login = it.basic("admin", PASSWORD);
  await rest("PUT", "/roles/worker", { send: WORK, receive: WORK, manage: WORK.slice(1) });
  await rest("PUT", "/roles/reader", { receive: WORK });
  for (const [name, role] of Object.entries({ rita: "worker", rudi: "reader", mona: "monitor" })) {
    await rest("PUT", `/users/${name}`, { password: PASSWORD, roles: [role] });
  }
  await page.goto(base);
});

for (const user of ["admin", "rita"]) {
  const picture = (name) => shot(`${user}-${name}`);

  test(`${user} publishes any body once, and is told what happened`, async () => {
    await become(user);
    await open("publish");
    const queue = `${user}.typo`;
    await fill({ address: `queue://${queue}`, body: "00 ff 10 80" });
    await page.locator("[name=encoding]").selectOption("Hex");
    await press("Publish");
    await answer("Cancel");
    await see("Nothing was sent.");
    await assert.rejects(rest("GET", `/queues/${queue}`), /not-found/);
    await press("Publish");
    await answer("Create and send");
    await see(`Created queue://${queue}.`);
    await see("Sent 4 bytes");
    await picture("publish");

    await page.locator("[name=encoding]").selectOption("Base64");
    await fill({ body: "AQID" });
    await buttonOf("Publish").hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await see("Sent 3 bytes");
    }
    await page.locator("[name=encoding]").selectOption("File");
    await page.locator("[type=file]").setInputFiles({ name: "a.bin", mimeType: "a/b", buffer: Buffer.from([200, 0]) });
    await press("Publish");
    await see("Sent 2 bytes");
    const { messages } = await rest("GET", `/queues/${queue}/messages`);
    assert.deepEqual(messages.map((message) => message.bodyBase64), ["AP8QgA==", "AQID", "yAA="]);

    await open(`publish?address=${user}/lamp&retain=on`);
    await press("Publish");
    await see("the topic now has no retained message");
  });

  test(`${user} sees a message exactly`, async () => {
    await open(`queue?name=${user}.typo`);
    await press("(4 bytes of binary data)");
    await see("4 bytes", dialog());
    await page.keyboard.press("Escape");
    const properties = '{"order": 1234567890123459687, "deadLetterTime": 1893456000123}';
    await rest("POST", `/logs/${user}.keys/records`, `[{"key": "a", "body": ""}, {"key": "a", "properties": ${properties}}]`);
    await open(`log?name=${user}.keys`);
    await see("(empty)");
    await press("(tombstone)");
    await see("1234567890123459687", dialog());
    await see("2030-01-01 05:30:00.123", dialog());
    await picture("message");
    await page.keyboard.press("Escape");
  });

  test(`${user} finds plain text deep in a queue, and moves what matches on every page`, async () => {
    const queue = `${user}.deep`;
    const needles = (from) => each(15, (index) => ({ body: `Order-${from + index} is late` }));
    await rest("POST", `/queues/${queue}/messages`, needles(0));
    await rest("POST", `/queues/${queue}/messages?atomic=true`, each(10_000, () => ({ body: "hay" })));
    await rest("POST", `/queues/${queue}/messages`, needles(15));
    await rest("PUT", `/queues/${user}.narrow`, { maxMessages: 25 });
    await open(`queue?name=${queue}`);
    await see("Order-0 is late");
    // The second stretch is held back until the progress of the first has been seen.
    await page.route(/search.*after=/, (route) => see("Looked at 10,000 of about 10,030").then(() => picture("search")).then(() => route.continue()), { times: 1 });
    await fill({ text: '"order-29"' });
    await press("Browse");
    await see("Order-29 is late");
    await see("Looked at 10,030 messages, to the end");

    await fill({ text: "IS LATE" });
    await press("Browse");
    await see("Order-19 is late");
    await press("Pick all");
    await see("30 picked");
    await press("Move");
    await answer("Move", { to: `${user}.narrow` });
    await see("25 of 30 messages moved.");
    await see(/The rest stayed: .*at its limit/);
    assert.deepEqual(await region("Messages").locator("tbody button").allTextContents(), needles(15).slice(10).map(({ body }) => body));
    await picture("moved");
  });

  test(`${user} redrives only what is picked or matches, and hears of what stayed`, async () => {
    const [source, dead] = [`${user}.work`, `${user}.dead`];
    await rest("PUT", `/queues/${source}`, { deadLetterQueue: dead });
    await rest("POST", `/queues/${source}/messages`, ["red 1", "blue 1", "red 2", "blue 2", "blue 3"].map((body) => ({ body })));
    await reject(source, 5);
    await rest("PATCH", `/queues/${source}`, { maxMessages: 4 });
    await open(`queue?name=${dead}`);
    await rowOf("blue 2").getByRole("checkbox").check();
    await press("Redrive picked");
    await answer("Redrive");
    await fill({ text: "red" });
    await press("Browse");
    await press("Redrive matching");
    await answer("Redrive");
    assert.deepEqual(await bodies(source), ["blue 2", "red 1", "red 2"]);
    await fill({ text: "" });
    await press("Browse");
    await press("Redrive all");
    await answer("Redrive");
    await see("1 message went back.");
    await see(/The rest stayed: .*at its limit/);
    assert.equal(await region("Messages").locator("tbody tr").count(), 1);
  });

  test(`${user} changes settings and topics in a form, which is refused once it is stale`, async () => {
    const path = `/queues/${user}.work`;
    await open(`queue?name=${user}.work`);
    await press("Change settings");
    assert.equal(await dialog().locator("[name=maxMessages]").inputValue(), "4");
    await see("Failed deliveries before dead-lettering.", dialog());
    await picture("settings");
    await dialog().locator("[name=order]").selectOption("lifo");
    await answer("Save", { maxMessages: "", retryDelay: "60s", topics: `${user}/in/# where n > 1` });
    await see("retryDelay is 1m");
    const { order, maxMessages, topics, deadLetterQueue } = await rest("GET", path);
    assert.deepEqual([order, maxMessages, topics, deadLetterQueue], ["lifo", 0, [{ filter: `${user}/in/#`, selector: "n > 1" }], `${user}.dead`]);

    await press("Change settings");
    await fill({ maxDeliveries: "2" }, dialog());
    await rest("PATCH", path, { maxDeliveries: 7 });
    await press("Save");
    await see("has been changed since it was read", dialog());
    await answer("Cancel");
    assert.equal((await rest("GET", path)).maxDeliveries, 7);
  });

  test(`${user} reads a log from a time as it is shown, and rewinds one partition`, async () => {
    const log = `/logs/${user}.days`;
    await rest("PUT", log, { partitions: 2 });
    const start = Date.now() - 60_000;
    await rest("POST", `${log}/records`, each(8, (n) => ({ key: `k${n}`, body: `day ${n}`, timestamp: new Date(start + n * 1000).toISOString() })));
    // A group is for its owner to rewind.
    await fetch(`${base}/v1${log}/groups/diary`, { method: "PUT", headers: it.basic(user, PASSWORD) });
    const { partitions } = (await rest("GET", log)).status;
    await open(`log?name=${user}.days`);
    await fill({ from: await rowOf("day 5").locator("td").nth(2).textContent() });
    const days = async () => (await region("Records").locator("tbody button").allTextContents()).sort();
    await press("Read");
    await gone(rowOf("day 4"));
    assert.deepEqual(await days(), ["day 5", "day 6", "day 7"]);
    await press("Follow");
    await see("3 so far");
    assert.deepEqual(await days(), ["day 5", "day 6", "day 7"]);

    await press("diary");
    await press("Rewind", rowOf("partition 1"));
    await answer("Rewind");
    assert.ok(partitions[0].endOffset > 0 && partitions[1].endOffset > 0);
    await see(`The lag of diary is now ${partitions[1].endOffset}.`);
    const lagOf = (partition) => rowOf(`partition ${partition}`).locator("td").nth(1);
    await see(String(partitions[1].endOffset), lagOf(1));
    assert.equal(await lagOf(0).textContent(), "0");
    await picture("log");
  });

  test(`${user} reaches every branch past large values, finds a topic by a part, and pauses a tail`, async () => {
    const retain = (topic, body) => rest("POST", `/topics/${user}/${topic}`, { body, retain: true });
    for (const index of [1, 2, 3]) await retain(`big/${index}`, "x".repeat(1_500_000));
    await retain("zoo/gate/temperature", "21.5");
    await open("topics");
    await see("21.5", region("Tree"));
    await page.getByRole("searchbox").fill("MPERAT");
    await gone(buttonOf("big/"));
    await press(`${user}/zoo/gate/temperature`);
    await rowOf("21.5", region("Live tail")).waitFor();
    await press("Pause");
    await retain("zoo/gate/temperature", "22.0");
    await see("1 held back");
    assert.equal(await region("Live tail").locator("tbody tr").count(), 1);
    await press("Resume");
    await rowOf("22.0", region("Live tail")).hover();
    await retain("zoo/gate/temperature", "22.5");
    await see("1 held back");
    await page.getByRole("searchbox").fill("");
    await region("Tree").getByRole("heading").hover();
    await rowOf("22.5", region("Live tail")).waitFor();
    await buttonOf("big/").waitFor();
    assert.equal(await buttonOf("admin/").count(), user === "admin" ? 1 : 0);
    await picture("topics");
  });

  test(`${user} runs each snippet as it is shown`, async () => {
    const [queue, heard] = [`${user}.jobs`, `${user}.heard`];
    await rest("PUT", `/queues/${heard}`, { topics: [`${user}/kitchen`] });
    await open("connect");
    await fill({ topic: `${user}/kitchen`, queue, log: `${user}.greetings` });
    await see(`-t ${user}.greetings`);
    await picture("connect");
    const folder = mkdtempSync(`${tmpdir()}/snippet`);
    const paste = async (title, program, ...args) => {
      const text = await page.getByRole("region", { name: title }).locator("pre").textContent();
      if (title === "JMS") writeFileSync(`${folder}/Hello.java`, text);
      const how = { cwd: __dirname, timeout: 60_000, env: { ...process.env, PASSWORD } };
      return (await run(program, [...args, title === "JMS" ? `${folder}/Hello.java` : text], how)).stdout;
    };
    try {
      assert.match(await paste("REST", "sh", "-ec"), /hello$/);
      assert.equal(await paste("Kafka", "sh", "-ec"), "hello\n");
      assert.equal(await paste("MQTT", "sh", "-ec"), `${user}/kitchen 21.5\n`);
      await paste("AMQP 0-9-1", "/usr/bin/python3", "-c");
      await paste("AMQP 1.0", process.execPath, "-e");
      // Compiling it takes seconds, and it is the same for both users.
      if (user === "rita") await paste("JMS", `${process.env.JAVA_HOME}/bin/java`, "-XX:TieredStopAtLevel=1", "-cp", process.env.JMS_CLASS_PATH);
    } finally {
      rmSync(folder, { recursive: true });
    }
    assert.deepEqual([await bodies(heard), await bodies(queue)], [["21.5", "21.5"], user === "rita" ? ["hello", "hello"] : ["hello"]]);
  });
}

test("each user is offered only what it may do", async () => {
  const plain = ["Queues", "Logs", "Topics", "Exchanges", "Sessions"];
  assert.deepEqual(await menu(), [...plain, "Publish", "Connect a client"]);
  await open("trace");
  await see("Your roles do not let you use this page.");

  await become("rudi");
  assert.deepEqual(await menu(), [...plain, "Connect a client"]);
  for (const [screen, shown, buttons] of [
    ["queues", "rita.work", []],
    ["logs", "rita.days", []],
    ["queue?name=rita.work", "red 1", ["Browse"]],
    ["log?name=rita.days", "day 1", ["Read", "Follow"]],
  ]) {
    await open(screen);
    await see(shown);
    assert.deepEqual(await offered(), buttons, screen);
  }

  await become("mona");
  const screens = await page.locator("nav a").evaluateAll((links) => links.map((link) => link.hash.slice(2)));
  assert.deepEqual(screens.filter((screen) => ["publish", "trace", "bridges", "shards"].includes(screen)), ["shards"]);
  for (const screen of [...screens, "queue?name=rita.work", "log?name=rita.days", "exchange?name=amq.topic"]) {
    await open(screen);
    await loaded();
    assert.equal(await page.locator("[role=alert] .notice").count(), 0, screen);
    assert.deepEqual((await offered()).filter((label) => !/^(Explain|Copy|Next|Previous)$/.test(label)), [], screen);
  }
});

for (const user of ["mona", "admin"]) {
  test(`${user} reaches every unmatched topic, and explain keeps its odd space`, async () => {
    await become(user);
    await rest("PUT", "/queues/doors", { topics: ["door/front"] });
    await rest("POST", "/topics/door/front%20", { body: "knock" });
    for (let n = 0; n < 12; n++) await rest("POST", `/topics/a/long/topic/that/nobody/takes/at/all/${n}`, { body: "x" });
    await open("overview");
    await see("127.", rowOf("a/long/topic", region("Matched nothing")));
    await shot(`${user}-overview`);
    await press("Next");
    await rowOf("door/front␣").getByRole("link", { name: "Explain" }).click();
    await see(`A message to topic://door/front␣ would ${user === "mona" ? "be refused" : "reach nothing"}`);
    await rowOf("queue://doors", region("Near misses")).waitFor();
    await shot(`${user}-explain`);
  });
}

test("twins have a journey each", async () => {
  await open("trace?filter=door/front");
  await see("Tracing door/front");
  const twin = { body: "knock", timestamp: "2030-01-01T00:00:00Z" };
  await rest("POST", "/topics/door/front", [twin, twin]);
  await see("6 so far");
  const steps = await page.locator("tbody td:nth-child(3)").allTextContents();
  assert.deepEqual(steps, ["accepted", "routed", "stored", "accepted", "routed", "stored"]);
  await shot("twins");
});

test("a stale edit does not revive a deleted administrator", async () => {
  await rest("PUT", "/users/boss", { password: PASSWORD, roles: ["admin"] });
  await open("users");
  await press("Edit", rowOf("boss"));
  await fill({ password: "another" }, dialog());
  await rest("DELETE", "/users/boss");
  await press("Save");
  await see("has been deleted since it was read", dialog());
  await shot("stale");
  await answer("Cancel");
  await assert.rejects(rest("GET", "/users/boss"), /not-found/);
});

test("a connection that fails is told of in our words, and an edit keeps the secret", async () => {
  // A port on which this test has just stopped listening.
  const server = require("node:net").createServer();
  await promisify(server.listen.bind(server))(0, "127.0.0.1");
  const { port } = server.address();
  await promisify(server.close.bind(server))();
  await open("bridges");
  await press("New bridge");
  await answer("Create", { name: "out", url: `mqtt://127.0.0.1:${port}`, local: "queue://out", remote: "a", user: "u", password: "hidden" });
  await rest("PUT", "/webhooks/hook", { queue: "doors", url: `http://127.0.0.1:${port}/` });
  for (const name of ["Bridges", "Webhooks"]) await see(`nothing listens at 127.0.0.1:${port}`, region(name));
  assert.doesNotMatch(await page.locator("main").innerText(), /finishConnect|Exception/);
  await shot("failing");
  await press("Edit", region("Bridges"));
  await answer("Save", { remote: "b" });
  const { remote, secrets } = await rest("GET", "/bridges/out");
  assert.deepEqual([remote, secrets], ["b", ["password"]]);
});

test("a policy is made and edited, and a session is ended", async () => {
  await open("policies");
  await press("New policy");
  await answer("Save", { name: "short", pattern: "^doors$", definition: "max-length=5" });
  await press("Edit", rowOf("short"));
  await shot("policy-form");
  await answer("Save", { definition: "max-length=6" });
  await see("max-length=6");
  await shot("policies");
  assert.equal((await rest("GET", "/queues/doors")).maxMessages, 6);

  const [host, port] = (await rest("GET", "/listeners")).listeners.mqtt.split(":");
  await run("mosquitto_sub", ["-h", host, "-p", port, "-u", "rita", "-P", PASSWORD, "-c", "-i", "oven-7", "-q", "1", "-t", "rita/orders", "-E"]);
  await open("sessions");
  await see("rita/orders", rowOf("oven-7"));
  await shot("sessions");
  await press("End");
  await answer("Delete");
  await see("There are none.");
});

test("a mirror is made and promoted, and the standby is shown", async () => {
  const { kafka } = (await rest("GET", "/listeners")).listeners;
  await open("mirrors");
  await press("New mirror");
  await answer("Create", { name: "copy", url: `kafka://${kafka}`, local: "log://copy", remote: "admin.days", user: "admin", password: PASSWORD });
  await see("running", rowOf("log://copy"));
  await see(process.env.STANDBY ? "The standby is following." : "No standby is set up.");
  await shot("mirrors");
  await press("Promote");
  await answer("Promote");
  await see("There are no mirrors.");
  assert.equal((await rest("GET", "/logs/copy/records")).records.length, 8);
});

test("memory and the object store are shown, a backup is taken, and a shard is added", async () => {
  const { nodes } = await rest("GET", "/cluster");
  await open("memory");
  await rowOf("definitions").waitFor();
  assert.equal(await rowOf("definitions").locator("progress").count(), nodes.length);
  await shot("memory");
  await open("store");
  await press("Back up");
  await answer("Back up", { name: "nightly" });
  await see("Saved nightly");
  await shot("store");
  await open("nodes");
  await see("serving");
  await shot("members");
  const { shards } = await rest("GET", "/cluster/shards");
  await open("shards");
  await press("Add shards");
  await answer("Add");
  await region("Slots").locator("tbody tr").nth(shards).waitFor();
  await shot("shards");
});

test("a queue's chart has what happened before its page was opened", async () => {
  await become("rita");
  await open("queue?name=rita.deep");
  await see("10K", region("Messages in it"));
  await shot("rita-history");
  const { series } = await rest("GET", "/history?queue=rita.deep&span=1d");
  const recent = await rest("GET", "/history?queue=rita.deep");
  assert.ok(series.every(({ values }) => values.length === 288));
  // The latest step may have ended before or during the move of 25 of its messages.
  const depth = recent.series.find(({ figure }) => figure === "ready").values.at(-1);
  assert.ok(depth >= 10_005 && depth <= 10_030, String(depth));
});

test("a user who is logged out is told why", async () => {
  await rest("PUT", "/users/rita", { password: "changed", roles: ["worker"] });
  await see("You were logged out, because your password has been changed");
  await shot("logged-out");
});
