// The command line beside Captum, shap and PyTorch, all on every core. Neither side is charged for
// starting and loading its model: ours is the whole process less one that reads the same
// files and scores one case.

import { execFileSync } from "node:child_process";

import { firstRows, timeCommand } from "./command-line.js";
import { python } from "./peers/files.js";
import { largestGap, median, rounded } from "./results.js";
import { WORDS } from "./sentence.js";

const ROUNDS = 3;
const TABLE = "taiwan-all-fields";
const TEXT = ["--text", WORDS.join(" "), "--target", "1"];
const IMAGE = ["--image", "models/resnet18/cat.png", "--target", "281", "--scale", "logit"];

const attributions = (records) =>
  records.flatMap(({ result }) => result.parts.map((part) => part.attribution));
const score = ([{ result }]) => [result.score];

/** A model, the rest of the command, the numbers that must agree, and how closely. */
const ROWS = {
  pdp: [
    TABLE,
    "effect --method ice --feature BILL_AMT1 --set points=50",
    () => [],
    ([it]) => it.result.values,
  ],
  // Ten walks, which have less error than the peer's 2,048 coalitions.
  shapley: [
    TABLE,
    "explain --method permutation-shap --row 1 --samples 440",
    () => [],
    attributions,
    0.05,
  ],
  "ig-table": [
    TABLE,
    "explain --method ig --samples 64 --set baseline=zeros --set rule=right-riemann",
    () => firstRows(`dist/models/${TABLE}/sample.csv`, 256),
    attributions,
  ],
  "text-masks": ["sentiment", "explain --method kernel-shap --samples 256", () => TEXT, score],
  "text-ig": ["sentiment", "explain --method ig --samples 32", () => TEXT, attributions],
  rise: ["resnet18", "explain --method rise --samples 128", () => IMAGE, score],
  occlusion: [
    "resnet18",
    "explain --method occlusion --set patch=32 --set stride=16 --set baseline=black",
    () => IMAGE,
    ([it]) => it.result.map.values,
  ],
};

export const NAMES = Object.keys(ROWS);

async function medianRun(args) {
  const runs = [];
  while (runs.length < ROUNDS) runs.push(await timeCommand(args));
  if (runs[0].refused) throw new Error(runs[0].refused);
  return { ...runs[0], elapsed: median(runs.map((run) => run.elapsed)) };
}

export async function measure(name) {
  const [model, line, more, answers, tolerance = 1e-3] = ROWS[name];
  const [[command, ...flags], folder] = [line.split(" "), `dist/models/${model}`];
  const oneCase = model === TABLE ? ["--row", "1"] : [];
  const loading = await medianRun(["score", folder, ...oneCase, ...more()]);
  const whole = await medianRun([command, folder, "--json", ...flags, ...more()]);
  const records = whole.output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  const work = { name, folder, rounds: ROUNDS, text: TEXT[1], grid: records[0].result.grid };
  const peer = JSON.parse(
    execFileSync(
      python("tests/reference/generate/requirements.txt"),
      ["tests/bench/peers/native.py"],
      {
        input: JSON.stringify(work),
        env: { ...process.env, PYTHONPATH: "tests/reference" },
        maxBuffer: 1 << 26,
      },
    ),
  );
  const ours = answers(records);
  const gap =
    largestGap(ours, peer.answers) / ours.reduce((most, it) => Math.max(most, Math.abs(it)), 0);
  if (!(gap <= tolerance)) throw new Error(`the two sides differ by ${gap} of the largest value`);
  const detail =
    `${rounded(whole.elapsed)} with loading, on ${records[0].provenance.build}; ` +
    `${peer.name} at batch size ${peer.batch}; answers agree within ${gap.toExponential(0)}`;
  return {
    name,
    ours: whole.elapsed - loading.elapsed,
    peer: median(peer.times),
    unit: "ms",
    detail,
  };
}
