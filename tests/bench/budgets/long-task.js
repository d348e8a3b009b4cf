// The longest task on the page's main thread, from asking for a result until it is drawn.
/* global untilDrawn */

import { drawn, goTo, MODELS, sitePage } from "../pages.js";
import { worst } from "../results.js";
import { textOf } from "../sentence.js";

export const [limit, unit] = [50, "ms"];

/** Milliseconds. A longer job is watched only for its first partial results. */
const WATCHED = 1500;
const TEXT = `&own[text]=${textOf(64)}`;

/** Each model's page, opened on a quick method, and the views asked of it. */
const JOURNEYS = [
  [
    "taiwan",
    "explain/table",
    "",
    ["method=kernel-shap", "method=lime", "method=ig&versus=deep-shap"],
  ],
  ["mortgage", "explain/table", "", ["method=permutation-shap", "method=expected-ig"]],
  ["taiwan", "effects", "", ["field=BILL_AMT1", "field=LIMIT_BAL&across=BILL_AMT1"]],
  ["collateral", "explain/image", "", ["method=rise", "method=kernel-shap"]],
  ["resnet18", "explain/image", "", ["method=ig", "method=rise", "method=lime"]],
  ["sentiment", "explain/text", TEXT, ["method=attention", "method=rollout", "method=lime"]],
];

export async function measure(site) {
  const page = await sitePage(site);
  const [byClock, byProcessor] = [[], []];
  for (const [model, path, input, views] of JOURNEYS) {
    if (!MODELS.some(({ id }) => id === model)) continue;
    const base = `#/${path}?v=1&model=${model}${input}`;
    await goTo(page, base);
    await drawn(page);
    for (const view of views) {
      await site.browser.startTracing(page, { categories: ["toplevel", "__metadata"] });
      const { refused } = await page.evaluate(
        ([address, cap]) => untilDrawn(() => (location.hash = address), cap),
        [`${base}&${view}`, WATCHED],
      );
      const { traceEvents } = JSON.parse(await site.browser.stopTracing());
      if (refused) throw new Error(`${model} ${view}: ${refused}`);
      const mains = traceEvents.filter(({ args }) => args?.name === "CrRendererMain");
      const tasks = traceEvents.filter(
        ({ name, pid, tid }) =>
          name.endsWith("RunTask") && mains.some((it) => it.pid === pid && it.tid === tid),
      );
      if (tasks.length === 0) throw new Error("the trace holds no task of the main thread");
      const longest = (key) =>
        tasks.reduce((most, task) => Math.max(most, task[key] ?? 0), 0) / 1e3;
      const name = `${model} ${view.replace("method=", "")}`;
      byClock.push([name, longest("dur")]);
      byProcessor.push([name, longest("tdur")]);
    }
  }
  const { ours, detail } = worst(byClock);
  return { ours, detail: `${detail}; in processor time, ${worst(byProcessor).detail}` };
}
