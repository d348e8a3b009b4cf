// What the tests of the site share: opening a view, waiting for its result, and reading it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before } from "node:test";

import axe from "axe-core";

import { start } from "./harness.js";

const PATIENCE = 60_000;

const models = JSON.parse(await readFile(new URL("../../dist/models/index.json", import.meta.url)));

/** Test options that skip a test whose model the build could not fetch. */
export const needs = (id) => ({
  skip: !models.find((model) => model.id === id)?.available && `${id} was not fetched`,
});

/** Serves the site for one file of tests, and gives a function that opens a view of it. */
export function useSite(launching) {
  let site;
  before(async () => (site = await start({}, launching)));
  after(() => site.close());
  return async (t, fragment = "", { prepare, ...options } = {}) => {
    const page = await site.newPage({ viewport: { width: 1440, height: 900 }, ...options });
    page.setDefaultTimeout(PATIENCE);
    t.after(() => page.context().close());
    await prepare?.(page, site);
    await page.goto(site.url + fragment);
    return page;
  };
}

/** For a page opened with `serviceWorkers: "allow"`: waits until the site is kept on the device. */
export const keptOffline = (page) => page.locator('html[data-offline="ready"]').waitFor();

export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const list = (within, name) => within.getByRole("combobox", { name, exact: true });

/** Waits for the finished result of `method`, and gives its panel. */
export async function result(page, method) {
  const finding = page.locator(`.finding[data-state="done"][data-method="${method}"]`);
  await finding.locator("h2").waitFor();
  return page.locator(".result", { has: finding });
}

/** The text of the file that a panel exports. */
export async function exported(panel, format) {
  await panel.getByText("Export", { exact: true }).click();
  const download = panel.page().waitForEvent("download");
  await panel.getByRole("button", { name: format }).click();
  return readFile(await (await download).path(), format === "PNG" ? "latin1" : "utf8");
}

/** The record behind the finished result of `method`. */
export async function record(page, method) {
  return JSON.parse(await exported(await result(page, method), "JSON"));
}

/** The chance shown for the case, as a percentage. */
export async function chance(page) {
  const written = await page.locator(".verdict[data-done] .chance strong").textContent();
  return Number(written.replace(/[^\d.]/g, ""));
}

/** What the panel's chart reads out after some keys are pressed on it. */
export async function readOut(panel, ...keys) {
  const canvas = panel.locator(".finding canvas");
  for (const key of keys) await canvas.press(key);
  return panel.locator(".finding .readout").textContent();
}

/** The number of pixels of a canvas that have a colour, not a grey. */
export function colouredPixels(canvas) {
  return canvas.evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += Math.abs(data[at] - data[at + 2]) > 40;
    return count;
  });
}

export async function enter(box, text) {
  await box.fill(text);
  await box.press("Enter");
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ rules: { "target-size": { enabled: true } } }),
  );
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  assert.deepEqual(found, []);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `the page is ${overflow} pixels wider than the screen`);
}
