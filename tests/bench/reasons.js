// Times reasons and counterfactuals in Chromium, from the request to the record:
// node tests/bench/reasons.js [MODEL...]

import { start } from "../browser/harness.js";

const ROWS = 40;

async function measure([id, count]) {
  const { load } = await import("./package/index.js");
  const model = await load(`models/${id}/`);
  const { scores } = (await model.score({ scale: "probability" })).result;
  const rows = scores.flatMap((score, at) =>
    score >= model.info.manifest.output.cutoff ? [at + 1] : [],
  );
  const times = { reasons: [], "with counterfactuals": [] };
  for (const row of rows.slice(0, count)) {
    for (const [name, settings] of [
      ["reasons", { counterfactuals: 0, second_opinions: false }],
      ["with counterfactuals", {}],
    ]) {
      const started = performance.now();
      await model.reasons({ input: { row }, settings });
      times[name].push(Math.round(performance.now() - started));
    }
  }
  model.dispose();
  return Object.entries(times).map(([work, all]) => {
    const sorted = all.toSorted((a, b) => a - b);
    return { model: id, work, "median ms": sorted[all.length >> 1], "slowest ms": sorted.at(-1) };
  });
}

const site = await start();
try {
  const page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
  const results = [];
  for (const id of process.argv.length > 2
    ? process.argv.slice(2)
    : ["taiwan", "german", "mortgage"]) {
    results.push(...(await page.evaluate(measure, [id, ROWS])));
  }
  console.table(results);
} finally {
  await site.close();
}
