// After one visit the site works without a connection, and a new version replaces it as a whole.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { start } from "./harness.js";
import { assertAccessible, button, enter, keptOffline, list, needs, result } from "./site.js";

const SLOW = process.env.RUSHLIGHT_SLOW === "1";
const folder = mkdtempSync(join(tmpdir(), "rushlight-site-"));
const CHANGED = ["saved.js", "package/error.js"];
let site, fetched;

/** Publishes a version that two of the site's files announce. */
function publish(number) {
  for (const file of CHANGED) {
    appendFileSync(join(folder, file), `\n(globalThis.editions ??= {})["${file}"] = ${number};`);
  }
  execFileSync(process.execPath, [".launcher/service-worker.js", folder]);
}

const editions = (page) => page.evaluate(() => Object.values(globalThis.editions));
const connect = () => (site.intercept = (path) => void fetched.push(path));
const disconnect = () => (site.intercept = (_, response) => Boolean(response.destroy()));
const limit = (page) => page.getByRole("textbox", { name: /^Credit limit/ });

before(async () => {
  cpSync("dist", folder, { recursive: true, filter: (it) => SLOW || !it.endsWith(".gguf") });
  site = await start({ "": folder });
});
after(async () => {
  await site.close();
  rmSync(folder, { recursive: true });
});

async function visit(t, fragment = "") {
  publish(1);
  fetched = [];
  connect();
  const page = await site.newPage({ serviceWorkers: "allow" });
  page.setDefaultTimeout(90_000);
  t.after(() => page.context().close());
  await page.addInitScript(() =>
    new MutationObserver(() => {
      if (document.querySelector('.finding[data-state="done"]')) performance.mark("drawn");
    }).observe(document, { subtree: true, attributeFilter: ["data-state"] }),
  );
  await page.goto(site.url + fragment);
  return page;
}

const keptBytes = (page) =>
  page.evaluate(async () => {
    let bytes = 0;
    for (const name of await caches.keys()) {
      const all = await (await caches.open(name)).matchAll();
      for (const response of all) bytes += (await response.blob()).size;
    }
    return bytes;
  });

test("one visit keeps the pages and small models, after the first explanation", async (t) => {
  const page = await visit(t);
  await result(page, "ig");
  await keptOffline(page);
  const [drawn, asked] = await page.evaluate(() =>
    ["drawn", new URL("offline.js", location).href].map(
      (name) => performance.getEntriesByName(name)[0].startTime,
    ),
  );
  assert.ok(drawn < asked);
  assert.ok(!fetched.includes("package/engine/full_bg.wasm"));
  assert.ok(!fetched.includes("models/resnet18/model.safetensors"));

  disconnect();
  await page.getByRole("link", { name: "Image" }).click();
  await page.locator('.finding[data-state="done"] h2').waitFor();
  await page.goto(`${site.url}index.html?from=mail#/explain/table?v=1&model=german`);
  await result(page, "ig");
  assert.equal(await list(page, "Model").inputValue(), "german");

  const allowed = (address) =>
    fetch(address).then(
      () => true,
      () => false,
    );
  const worker = page.workers().at(-1);
  assert.equal(await worker.evaluate(allowed, `${site.url}favicon.svg`), true);
  assert.equal(await worker.evaluate(allowed, "data:,forbidden by the policy"), false);
});

test("a new version waits until it is whole and asked for, and input is kept", async (t) => {
  const page = await visit(t);
  await keptOffline(page);
  await enter(limit(page), "765432");
  publish(2);

  // The host has only half of the new version.
  fetched = [];
  site.intercept = (path, response) =>
    fetched.push(path) && path === CHANGED[0] && Boolean(response.end("old"));
  const outcome = await page.evaluate(async () => {
    const { installing } = await (await navigator.serviceWorker.ready).update();
    await new Promise((resolve) => (installing.onstatechange = resolve));
    return installing.state;
  });
  assert.equal(outcome, "redundant");

  connect();
  await page.reload();
  await page.getByText("A new version of Rushlight is ready.").waitFor();
  await result(page, "ig");
  assert.deepEqual(await editions(page), [1, 1]);
  assert.deepEqual(new Set(fetched), new Set(["service-worker.js", "index.html", ...CHANGED]));
  await assertAccessible(page);

  const other = await page.context().newPage();
  await other.goto(`${site.url}#/your-model`);
  await button(page, "Update").click();
  await page.getByText("Close your other Rushlight tabs").waitFor();
  await other.close();

  disconnect();
  await Promise.all([page.waitForEvent("load"), button(page, "Update").click()]);
  await result(page, "ig");
  assert.deepEqual(await editions(page), [2, 2]);
  assert.match(await limit(page).inputValue(), /765,432/);
  const names = await page.evaluate(() => caches.keys());
  assert.equal(names.filter((name) => name.startsWith("rushlight-site")).length, 1);
});

test(
  "damaged copies are fetched again, or give way to a new version",
  { skip: !SLOW },
  async (t) => {
    const page = await visit(t);
    await keptOffline(page);
    for (const edition of [1, 2]) {
      if (edition > 1) publish(edition);
      await page.evaluate(async () => {
        for (const name of await caches.keys()) {
          const cache = await caches.open(name);
          for (const key of await cache.keys()) await cache.put(key, new Response("damaged"));
        }
      });
      await page.reload();
      await result(page, "ig");
      assert.deepEqual(await editions(page), [edition, edition]);
    }
  },
);

const withText = { skip: !SLOW || needs("sentiment").skip };
test("DistilBERT works offline once fetched, and is stored once", withText, async (t) => {
  const page = await visit(t, "#/explain/text?v=1&model=sentiment&own[text]=Late again");
  await keptOffline(page);
  const without = await keptBytes(page);
  await page.getByRole("button", { name: "Download the model" }).click();
  await result(page, "deeplift");
  const { files } = JSON.parse(readFileSync("dist/models/sentiment/manifest.json"));
  const sizes = files.map(({ name }) => statSync(`dist/models/sentiment/${name}`).size);
  assert.equal(
    (await keptBytes(page)) - without,
    sizes.reduce((sum, size) => sum + size),
  );
  disconnect();
  await page.reload();
  await result(page, "deeplift");
});
