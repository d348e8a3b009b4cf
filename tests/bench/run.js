// ./x bench: times Rushlight beside its peers, and holds it to its budgets. docs/performance.md
// describes the method.

import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";

import { start } from "../browser/harness.js";
import { PEER_FOLDER } from "./peers/files.js";
import { race } from "./race.js";
import { print, rounded } from "./results.js";

const namesIn = (folder) => readdirSync(`tests/bench/${folder}`).map((it) => basename(it, ".js"));
const GROUPS = { rows: namesIn("rows"), budgets: namesIn("budgets") };

const USAGE = `./x bench [NAME...]      rows and budgets; by default all
  rows: ${GROUPS.rows.join(", ")}
  budgets: ${GROUPS.budgets.join(", ")}
  --firefox              the rows in Firefox
  --no-relaxed-simd      the rows on the build without relaxed SIMD
  --int8                 the text rows beside the peer's int8 DistilBERT
  --alone                the rows without their peers
  --retune               search again for the peer's best threads and batch size
./x bench native [NAME...]   the command line beside Captum, shap and PyTorch
./x bench wide [WORD...]     every method on every shape, or the runs that these words name
  --cap SECONDS          stop a run after this long, and estimate the rest (default 5)
--json prints a list in place of a table.`;

function refuse(fault) {
  console.error(`${fault}\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const switches = ["json", "firefox", "no-relaxed-simd", "int8", "alone", "retune", "help"];
  const options = Object.fromEntries(switches.map((name) => [name, { type: "boolean" }]));
  options.cap = { type: "string", default: "5" };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

async function measureRow(name, site, options) {
  const row = await import(`./rows/${name}.js`);
  if (options.int8 && row.model !== "sentiment") return undefined;
  const found = await (row.measure?.(site, options) ?? race(name, row, site, options));
  const { ours, peer, unit = "ms", detail } = found;
  // An int8 peer runs another model, so it sets no target.
  return { name, ours, peer, unit, target: options.int8 ? null : row.target, detail };
}

/** A budget is reported as a row whose peer is its limit. */
async function measureBudget(name, site) {
  const { measure, limit, unit } = await import(`./budgets/${name}.js`);
  const { ours, detail } = await measure(site);
  return { name, ours, peer: limit, unit, target: 1, detail };
}

function judged({ name, ours, peer = null, unit, target = null, detail }) {
  const ratio = peer && rounded(peer / ours);
  const met = peer && target && peer / ours >= target;
  return {
    name,
    ours: rounded(ours),
    peer: peer && rounded(peer),
    unit,
    ratio,
    target,
    met,
    detail,
  };
}

/** One that fails is reported, and does not cost the others their results. */
async function measureEach(names, measure) {
  const results = [];
  for (const name of names) {
    try {
      const found = await measure(name);
      if (!found) continue;
      results.push(judged(found));
      console.error(`${name}: ${rounded(found.ours)} ${found.unit}; ${found.detail}`);
    } catch (error) {
      console.error(`${name} failed: ${error.stack}`);
      process.exitCode = 1;
    }
  }
  return results;
}

function checked(names, known) {
  const unknown = names.filter((name) => !known.includes(name));
  if (unknown.length > 0)
    refuse(`Unknown: ${unknown.join(", ")}. Give any of ${known.join(", ")}.`);
  return names.length > 0 ? names : known;
}

async function inBrowser(words, flags) {
  const options = { ...flags, relaxedSimd: !flags["no-relaxed-simd"] };
  const onlyRows = flags.firefox || flags.int8 || flags.alone || !options.relaxedSimd;
  const known = onlyRows ? GROUPS.rows : [...GROUPS.rows, ...GROUPS.budgets];
  const names = checked(
    words.flatMap((word) => GROUPS[word] ?? word),
    known,
  );
  const folders = { "bench/": "tests/bench", "onnx/": PEER_FOLDER };
  const site = await start(folders, { firefox: flags.firefox });
  try {
    return await measureEach(names, (name) =>
      (GROUPS.rows.includes(name) ? measureRow : measureBudget)(name, site, options).finally(() =>
        Promise.all(site.browser.contexts().map((context) => context.close())),
      ),
    );
  } finally {
    await site.close();
  }
}

const { values, positionals } = readArguments();
const [first, ...rest] = positionals;
if (values.help) {
  console.log(USAGE);
} else if (first === "wide") {
  const { wide, WORDS } = await import("./wide/run.js");
  if (!(values.cap > 0)) refuse("--cap takes a number of seconds.");
  checked(rest, WORDS);
  print(await wide(rest, 1000 * values.cap), values.json);
} else if (first === "native") {
  const { measure, NAMES } = await import("./native.js");
  print(await measureEach(checked(rest, NAMES), measure), values.json);
} else {
  print(await inBrowser(positionals, values), values.json);
}
