// The main journeys in Firefox, and in a Chromium that seems to lack relaxed SIMD.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { drop, fixture, german, idle } from "../browser/own.js";
import * as site from "../browser/site.js";
import { PARTS } from "./outside.js";

const { button, list, region, result } = site;
const anyResult = (page) => page.locator('.finding[data-state="done"] h2').first().waitFor();

/** Playwright hears of no download in Firefox, so the file is read on its way out. */
async function record(page, method) {
  const panel = await result(page, method);
  await page.evaluate(() => {
    // Its list of downloads would take the keyboard from the page.
    HTMLAnchorElement.prototype.click = () => undefined;
    URL.createObjectURL = new Proxy(URL.createObjectURL, {
      apply: (create, _, [file]) => create((globalThis.saved = file)),
    });
  });
  await panel.getByText("Export", { exact: true }).click();
  await panel.getByRole("button", { name: "JSON" }).click();
  return JSON.parse(await page.evaluate(() => globalThis.saved.text()));
}

function journeys(launching, relaxed) {
  const openPage = site.useSite(launching);
  const hideRelaxedSimd = (page) => page.addInitScript(() => (WebAssembly.validate = () => false));
  const open = (t, view, options) =>
    openPage(t, view, { prepare: relaxed ? undefined : hideRelaxedSimd, ...options });

  test("an applicant is explained as on the command line, and then edited", async (t) => {
    const page = await open(t, "#/explain/table?v=1&row=1");
    const { result: first, provenance } = await record(page, "ig");
    assert.equal(provenance.build.includes("relaxed"), relaxed);
    PARTS.forEach(({ attribution }, at) => {
      assert.ok(Math.abs(first.parts[at].attribution - attribution) < 1e-4);
    });
    assert.ok((await site.colouredPixels((await result(page, "ig")).locator("canvas"))) > 1000);
    const limit = page.getByRole("textbox", { name: /^Credit limit/ });
    await limit.selectText();
    await limit.pressSequentially("765432");
    await limit.press("Enter");
    await list(page, "Method").selectOption("permutation-shap");
    assert.equal((await record(page, "permutation-shap")).request.input.fields.LIMIT_BAL, 765432);
    await site.assertAccessible(page);
    assert.deepEqual(page.problems, []);
  });

  test("effects, a notice and a heatmap are drawn", async (t) => {
    const page = await open(t, "#/effects");
    for (const method of ["pdp", "ale", "buckets", "ice"]) await result(page, method);
    await page.getByRole("link", { name: "Applicant" }).click();
    await page.locator("[data-ready] .letter li").first().waitFor();
    await page.evaluate(() => (location.hash = "#/explain/image"));
    const heatmap = (await result(page, "grad-cam")).locator("canvas");
    assert.ok((await site.colouredPixels(heatmap)) > 1000);
    assert.deepEqual(page.problems, []);
  });

  test("a text is explained", site.needs("sentiment"), async (t) => {
    const page = await open(t, "#/explain/text?v=1&model=sentiment&own[text]=A terrible year");
    await page.getByRole("button", { name: "Download the model" }).click();
    const { parts, residual } = (await record(page, "deeplift")).result;
    const strongest = parts.toSorted((a, b) => Math.abs(b.attribution) - Math.abs(a.attribution));
    assert.equal(strongest[0].name, "terrible");
    assert.ok(Math.abs(residual) < 1e-3);
    assert.deepEqual(page.problems, []);
  });

  test("an ONNX model is brought and survives a reload, and another is trained", async (t) => {
    const page = await open(t, "#/your-model");
    const [model, table] = ["models/xgboost.onnx", "inputs/numbers-data.csv"];
    await drop(page, { "a.onnx": fixture(`onnx/${model}`), "a.csv": fixture(`onnx/${table}`) });
    await button(page, "Explain it").click();
    await anyResult(page);
    await page.reload();
    await anyResult(page);

    await page.getByRole("link", { name: "Your model" }).click();
    await button(page, "Forget everything").click();
    await idle(page);
    await drop(page, { "german.csv": german() });
    await list(page, "Outcome column").selectOption("default");
    await idle(page);
    await button(page, "Train a model").click();
    await region(page, "Checks").waitFor();
    assert.match(await region(page, "Training").textContent(), /network, AUC\s*0\.[678]\d\d/);
    assert.deepEqual(page.problems, []);
  });

  test("the site works offline", async (t) => {
    let host;
    const prepare = (page, served) => ((host = served), relaxed || hideRelaxedSimd(page));
    const page = await open(t, "", { serviceWorkers: "allow", prepare });
    await site.keptOffline(page);
    host.intercept = (_, response) => Boolean(response.destroy());
    t.after(() => delete host.intercept);
    await page.reload();
    await result(page, "ig");
    await page.getByRole("link", { name: "Image" }).click();
    await result(page, "grad-cam");
  });
}

describe("in Firefox", () => journeys({ firefox: true }, true));
describe("without relaxed SIMD", () => journeys({}, false));
