// Highlights on a text that is being edited.

import assert from "node:assert/strict";
import test from "node:test";

import * as site from "./site.js";

const { exported, list, needs, record, result } = site;
const open = site.useSite();
const download = (page) => page.getByRole("button", { name: /^Download the model \(\d+ MB\)$/ });

test("rollout and IG highlight the user's own characters", needs("sentiment"), async (t) => {
  const fetched = [];
  const prepare = (page) => page.context().on("request", (request) => fetched.push(request.url()));
  const page = await open(t, "#/explain/text?v=1&model=sentiment&method=rollout", { prepare });
  await download(page).waitFor();
  assert.ok(!fetched.some((url) => url.includes(".gguf")), "nothing large comes unasked");
  await download(page).click();
  await result(page, "rollout");
  await site.assertAccessible(page);

  const box = page.getByLabel("Text to explain");
  const highlights = page.locator(".highlights");
  const explain = async (text, method = "rollout") => {
    await box.fill(text);
    await result(page, method);
    assert.equal(await highlights.textContent(), text);
    return highlights.locator("mark").allTextContents();
  };

  await t.test("accents, emoji and Chinese", async () => {
    const marked = await explain("Café fees😀 for Zoë 还款");
    assert.deepEqual(marked, ["Café", "fees😀", "for", "Zoë", "还", "款"]);
  });

  await t.test("markup stays text, on the page and in a file", async () => {
    const text = 'income <!-- low --> a<b "x" [0]=1&b';
    assert.equal((await explain(text)).join(""), text.replaceAll(" ", ""));
    const read = (svg) =>
      new DOMParser().parseFromString(svg, "image/svg+xml").documentElement.textContent;
    const drawn = await page.evaluate(read, await exported(await result(page, "rollout"), "SVG"));
    assert.ok(drawn.replace(/\s/g, "").includes(text.replaceAll(" ", "")));
    assert.doesNotMatch(page.url(), /income/);
    await page.reload();
    await result(page, "rollout");
    assert.equal(await box.inputValue(), text);
  });

  await t.test("spaces alone leave nothing on show", async () => {
    await box.fill("   ");
    await page.getByText("There is nothing to explain").waitFor();
    assert.equal(await highlights.count(), 0);
  });

  await t.test("the cut in a long text is shown", async () => {
    assert.equal((await explain("late ".repeat(600).trim())).length, 510);
    await page.getByText("The model read 510 of 600 tokens").waitFor();
    assert.equal((await page.locator(".unread").textContent()).trim(), "late ".repeat(90).trim());
  });

  await t.test("each use of a word has its own value", async () => {
    await box.fill("late once but never late again");
    await list(page, "Method").selectOption("ig");
    const { parts } = (await record(page, "ig")).result;
    const readings = [];
    for (const at of [0, 4]) {
      await highlights.locator("mark").nth(at).hover();
      const reading = await page.locator(".reading").textContent();
      const value = Number(reading.replace("“late”: ", "").replace("−", "-"));
      assert.ok(Math.abs(value - parts[at].attribution) < 0.06, reading);
      readings.push(reading);
    }
    assert.notEqual(readings[0], readings[1]);
    await site.assertAccessible(page);
  });

  await t.test("one word gets the whole change in score", async () => {
    assert.deepEqual(await explain("debt", "ig"), ["debt"]);
    await page.getByText("The parts add up to the change in score").waitFor();
  });

  await t.test("its workers are freed when another model is chosen", async () => {
    const closed = page.workers().map((worker) => new Promise((done) => worker.on("close", done)));
    assert.ok(closed.length > 0);
    await page.getByRole("link", { name: "Table" }).click();
    await Promise.all(closed);
  });
  assert.deepEqual(page.problems, []);
});

test("the narrative model says that its signal is weak", needs("narrative"), async (t) => {
  const page = await open(t, "#/explain/text?v=1&model=narrative");
  await page.getByText(/weak/).waitFor();
  await download(page).waitFor();
  assert.deepEqual(page.problems, []);
});
