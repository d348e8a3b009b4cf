// Times the full report in Chromium on two workers, retraining aside, from the request to the card:
// node tests/bench/report.js [MODEL] [CARD.json]

import { writeFileSync } from "node:fs";

import { start } from "../browser/harness.js";

const TARGET_SECONDS = 60;
const [id = "taiwan", out] = process.argv.slice(2);

async function measure(id) {
  const { load } = await import("./package/index.js");
  const model = await load(`models/${id}/`, { workers: 2 });
  const times = [performance.now()];
  const ends = [];
  const onProgress = ({ partial }) => {
    if (!partial) return;
    times.push(performance.now());
    const finished = partial.analyses.filter(({ record }) => record).length;
    if (finished > ends.length) ends.push(times.length - 1);
  };
  const card = await model.report({}, { onProgress });
  model.dispose();
  return { card: JSON.stringify(card), times, ends };
}

const site = await start();
try {
  const page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
  const { card, times, ends } = await page.evaluate(measure, id);
  if (out) writeFileSync(out, card);
  const seconds = (from, to) => Number(((times.at(to) - times.at(from)) / 1000).toFixed(1));
  const { analyses } = JSON.parse(card);
  const ran = analyses.filter(({ record }) => record);
  for (const { title, not_run } of analyses)
    if (not_run) console.log(`Not run: ${title}. ${not_run}`);
  console.table(
    ran.map(({ request, record }, at) => ({
      analysis: request.method,
      seconds: seconds(ends[at] - 1, ends[at]),
      basis: record.result.basis.map(({ count, unit }) => `${count} ${unit}`).join(", "),
    })),
  );
  console.log(`${seconds(0, -1)} s in all. The target on taiwan is under ${TARGET_SECONDS} s.`);
} finally {
  await site.close();
}
