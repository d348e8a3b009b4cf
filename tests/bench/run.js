// Times Rushlight and its peer in turn: node tests/bench/run.js [NAME...] [--json]
// docs/performance.md describes the method.

import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { parseArgs } from "node:util";

import { start } from "../browser/harness.js";
import { median } from "./median.js";
import { installPeers, onnxFile, PEER_FOLDER } from "./peers/files.js";
import { servePeer } from "./peers/server.js";

const ROUNDS = 5;
const SAME_ANSWER = 1e-4;

const rounded = (value) => Number(value.toPrecision(3));

/** Opens a page, has `script` prepare a row in it, and returns a way to call what it prepared. */
async function openSide(browser, address, script, options) {
  const page = await browser.newPage();
  await page.goto(address);
  await page.evaluate(
    async ([script, json]) => {
      globalThis.side = await (await import(script)).prepare(JSON.parse(json));
    },
    [script, JSON.stringify(options)],
  );
  const call = async (...args) =>
    JSON.parse(
      await page.evaluate(
        async ([method, value]) => JSON.stringify(await globalThis.side[method](value)),
        args,
      ),
    );
  return { call, close: () => page.close() };
}

/** Powers of two, and every core. */
function threadCounts() {
  const cores = availableParallelism();
  return Array.from({ length: Math.ceil(Math.log2(cores)) + 1 }, (_, i) => Math.min(2 ** i, cores));
}

async function fastestSetting(openPeer, batchSizes) {
  let best = { pace: Infinity };
  for (const threads of threadCounts()) {
    const peer = await openPeer(threads);
    for (const batchSize of batchSizes) {
      const pace = await peer.call("pace", batchSize);
      if (pace < best.pace) best = { pace, threads, batchSize };
    }
    await peer.close();
  }
  return best;
}

function largestGap(ours, theirs) {
  if (ours.length === 0 || ours.length !== theirs.length) return Infinity;
  return ours.reduce((gap, value, i) => Math.max(gap, Math.abs(value - theirs[i])), 0);
}

async function measure(name, site, peerUrl) {
  const row = await import(`./rows/${name}.js`);
  const { ours, peer, unit = "ms" } = await (row.measure?.(site) ?? race(name, row, site, peerUrl));
  const ratio = rounded(peer / ours);
  return { name, ours: rounded(ours), peer: rounded(peer), unit, ratio, target: row.target };
}

async function race(name, row, site, peerUrl) {
  const { model, exporter, batchSizes, peer: script = "ort.js" } = row;
  if (script === "tfjs.js") installPeers();
  const file = onnxFile(model, exporter);
  const ours = await openSide(site.browser, `${site.url}blank.html`, "./bench/ours.js", {
    name,
    file,
  });
  // These first runs also warm both sides.
  const { record, answers } = await ours.call("answers");
  const openPeer = (threads) =>
    openSide(site.browser, `${peerUrl}peers/blank.html`, `./${script}`, {
      name,
      file,
      threads,
      record,
    });
  const { threads, batchSize } = await fastestSetting(openPeer, batchSizes);
  const peer = await openPeer(threads);
  const gap = largestGap(answers, await peer.call("answers", batchSize));
  if (!(gap <= SAME_ANSWER)) throw new Error(`${name}: the two sides' answers differ by ${gap}`);
  console.error(
    `${name}: answers agree within ${gap.toExponential(0)}; ` +
      `the peer is fastest with threads ${threads}, batch size ${batchSize}`,
  );

  const [ourTimes, peerTimes] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ourTimes.push(await ours.call("time"));
    peerTimes.push(await peer.call("time", batchSize));
  }
  await Promise.all([ours.close(), peer.close()]);
  return { ours: median(ourTimes), peer: median(peerTimes) };
}

const known = readdirSync("tests/bench/rows").map((file) => basename(file, ".js"));
const { values, positionals } = parseArgs({ strict: false });
const flags = Object.keys(values).filter((flag) => flag !== "json");
const unknown = [...flags, ...positionals.filter((name) => !known.includes(name))];
if (unknown.length > 0) {
  console.error(`Unknown: ${unknown.join(", ")}. Give --json, or any of ${known.join(", ")}.`);
  process.exit(2);
}

const site = await start({ "bench/": "tests/bench", "onnx/": PEER_FOLDER });
const peerServer = await servePeer();
try {
  const results = [];
  for (const name of positionals.length > 0 ? positionals : known) {
    results.push(await measure(name, site, peerServer.url));
  }
  if (values.json) console.log(JSON.stringify(results));
  else console.table(results);
} finally {
  await site.close();
  peerServer.close();
}
