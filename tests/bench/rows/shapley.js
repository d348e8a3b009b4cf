// Shapley values of one row against 100, to the error that shap's KernelExplainer reaches natively
// with 2,048 coalitions. An error is the root mean square, over fields and seeds, from a long run.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { median } from "../results.js";
import { onnxFile, PEER_FOLDER, python } from "../peers/files.js";

const [MODEL, SEEDS] = ["taiwan-all-fields", 9];
/** Coalitions in one forward and backward walk over 23 fields. */
const WALK = 44;

export const target = 10;

export async function measure(site, { relaxedSimd }) {
  const page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
  const encoded = await page.evaluate(
    async ([folder, relaxedSimd]) => {
      globalThis.model = await (await import("./package/index.js")).load(folder, { relaxedSimd });
      const { applicants } = await import("./bench/applicants.js");
      const [sample, { rows, encode }] = [
        await applicants(folder, "sample"),
        await applicants(folder, "background"),
      ];
      return { case: encode(sample.rows[0]), background: rows.map((row) => encode(row)) };
    },
    [`models/${MODEL}/`, relaxedSimd],
  );
  const ourRuns = (samples, seeds) =>
    page.evaluate(
      async ([samples, seeds]) => {
        const runs = [];
        for (const seed of seeds) {
          const [request, started] = [
            { method: "permutation-shap", input: { row: 1 }, samples, seed },
            performance.now(),
          ];
          const { parts } = (await globalThis.model.explain(request)).result;
          runs.push({
            time: performance.now() - started,
            values: parts.map((part) => part.attribution),
          });
        }
        return runs;
      },
      [samples, seeds],
    );
  const seeds = [...Array(SEEDS).keys()];
  const [{ values: truth }] = await ourRuns(1000 * WALK, [SEEDS]);
  const error = (runs) =>
    Math.hypot(...runs.flatMap(({ values }) => values.map((value, at) => value - truth[at]))) /
    Math.sqrt(runs.length * truth.length);

  const script = ["tests/bench/peers/kernel_shap.py", join(PEER_FOLDER, onnxFile(MODEL))];
  const theirs = JSON.parse(
    execFileSync(python(), script, { input: JSON.stringify({ ...encoded, seeds }) }),
  );
  if (error(theirs) > 0.02 * Math.max(...truth.map(Math.abs)))
    throw new Error("shapley: the two sides disagree");
  let ours;
  let walks = 1;
  while (!ours || error(ours) > error(theirs)) ours = await ourRuns(++walks * WALK, seeds);
  const [ourError, peerError] = [ours, theirs].map((runs) => error(runs).toExponential(1));
  const time = (runs) => median(runs.map((run) => run.time));
  const detail = `our error is ${ourError} after ${walks} walks, the peer's ${peerError}`;
  return { ours: time(ours), peer: time(theirs), detail };
}
