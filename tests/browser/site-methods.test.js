// Every method's result, in every chart that it offers, and its workings draw on the page.

import assert from "node:assert/strict";
import test from "node:test";

import * as site from "./site.js";

const open = site.useSite();

const series = (prefix, numbers) => numbers.map((number) => `${prefix}${number}`);
const GROUPS = JSON.stringify([
  series("PAY_", [0, 2, 3, 4, 5, 6]),
  series("BILL_AMT", [1, 2, 3, 4, 5, 6]),
  series("PAY_AMT", [1, 2, 3, 4, 5, 6]),
]);
const SAMPLED = ["gradient-shap", "smoothgrad", "permutation-shap", "kernel-shap", "lime", "rise"];
const ADDITIVE = /^(ig|expected-ig|deeplift|.*-shap)$/;
const WORKINGS = {
  ig: /on the way from the baseline/,
  "kernel-shap": /Some of the masks/,
  rise: /Some of the masks/,
  lime: /weighted R²/,
  "partition-shap": /shared between two halves/,
  rollout: /layer by layer/,
  "grad-cam": /feature maps/,
};
const CHARTS = { ig: "Waterfall", lime: "Coefficients", attention: "Matrix" };

/** Settings that make a method quick. */
function budget(kind, method) {
  if (SAMPLED.includes(method) || method === "partition-shap") return { samples: 24 };
  if (method === "expected-ig") return { samples: 1 };
  if (method === "ig") return { samples: 8 };
  if (method !== "exact-shap") return {};
  return { table: { groups: GROUPS }, image: { regions: 4 }, text: { unit: "phrase" } }[kind];
}

/** Whether a canvas holds more than one colour. */
const isDrawn = (canvas) =>
  canvas.evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size > 8;
  });

for (const [kind, model, input] of [
  ["table", "taiwan", ""],
  ["image", "collateral", ""],
  ["text", "sentiment", "&own[text]=Late again, still no income"],
]) {
  test(`every method draws on the ${kind} page`, site.needs(model), async (t) => {
    const view = `#/explain/${kind}?v=1&model=${model}${input}`;
    const page = await open(t, view);
    if (kind === "text") await page.getByRole("button", { name: "Download the model" }).click();
    await page.getByText("How this works").click();
    const methods = await site
      .list(page, "Method")
      .locator("option:not(:has-text('not for this model'))")
      .evaluateAll((options) => options.map((option) => option.value));
    assert.ok(methods.length >= 14, `${methods}`);

    for (const method of methods) {
      const settings = Object.entries(budget(kind, method)).map(
        ([key, value]) => `&set[${method}][${key}]=${encodeURIComponent(value)}`,
      );
      const address = `${view}&method=${encodeURIComponent(method)}${settings.join("")}`;
      await page.evaluate((address) => (location.hash = address), address);
      const panel = await site.result(page, method);
      const checks = await panel.locator(".checks").textContent();
      assert.equal(/add up to the change/.test(checks), ADDITIVE.test(method), method);
      assert.ok(await isDrawn(panel.locator(".finding canvas")), method);
      if (SAMPLED.includes(method) && kind !== "image") {
        assert.match(await site.readOut(panel, "Home"), /±/, method);
      }

      const workings = panel.locator(".workings");
      if (WORKINGS[method] || (await workings.locator("h3").count())) {
        assert.match(await workings.locator("h3").textContent(), WORKINGS[method] ?? /./);
        assert.ok(await isDrawn(workings.locator("canvas")), `workings of ${method}`);
      }
      const tabs = panel.getByRole("group", { name: "Chart", exact: true }).getByRole("button");
      const charts = await tabs.allTextContents();
      if (CHARTS[method] && kind !== "image") assert.ok(charts.includes(CHARTS[method]), method);
      for (const chart of charts.slice(1)) {
        await site.button(panel, chart).dispatchEvent("click");
        assert.ok(await isDrawn(panel.locator(".finding canvas")), `${chart} of ${method}`);
        assert.doesNotMatch(await panel.textContent(), /NaN|cannot be drawn/, method);
      }
    }
    assert.deepEqual(page.problems, []);
  });
}
