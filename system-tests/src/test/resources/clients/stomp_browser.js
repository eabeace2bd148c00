// stomp.js in a real browser. It takes the HTTP port and the browser's path.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { chromium } = require("playwright-core");

const [port, executablePath] = process.argv.slice(2);
const library = path.join(__dirname, "../../../../node_modules/@stomp/stompjs/bundles/stomp.umd.js");

async function converse(url) {
  const client = new StompJs.Client({ brokerURL: url, connectHeaders: { login: "admin", passcode: "root" } });
  await new Promise((connected, refused) => {
    client.onConnect = connected;
    client.onStompError = (frame) => refused(new Error(frame.body));
    client.onWebSocketClose = (event) => refused(new Error("closed with " + event.code));
    client.activate();
  });
  const got = [];
  await new Promise((all) => {
    client.subscribe("/topic/page.*", (message) => {
      message.ack();
      if (got.push(message) === 3) all();
    }, { ack: "client-individual" });
    client.publish({ destination: "/topic/page.a", body: "grüße 世界", headers: { note: "a:b\nc" } });
    client.publish({ destination: "/topic/page.b", binaryBody: new Uint8Array([0, 255, 10]) });
    client.publish({ destination: "/topic/page.c", body: "世".repeat(200_000) });
  });
  const version = client.connectedVersion;
  await client.deactivate();
  return [version, got[0].body, got[0].headers.note, [...got[1].binaryBody], got[2].body === "世".repeat(200_000)];
}

test("text, bytes and a large body pass at both paths", async () => {
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${port}/`);
    await page.evaluate(readFileSync(library, "utf8"));
    for (const at of ["/stomp", "/ws"]) {
      const seen = await page.evaluate(converse, `ws://127.0.0.1:${port}${at}`);
      assert.deepEqual(seen, ["1.2", "grüße 世界", "a:b\nc", [0, 255, 10], true]);
    }
  } finally {
    await browser.close();
  }
});
