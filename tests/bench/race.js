// One row in the browser: Rushlight and its peer take turns at the same work.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";

import { onnxFile, PEER_FOLDER, peerFiles } from "./peers/files.js";
import { servePeer } from "./peers/server.js";
import { largestGap, median } from "./results.js";

/** Milliseconds for both sides, from which a row is long enough to need few rounds. */
const LONG = 2000;
const SAME_ANSWER = 1e-4;
/** In log-odds. Quantising moves a score by tenths; more means that the export is wrong. */
const SAME_ANSWER_INT8 = 3;
const SETTINGS = join(PEER_FOLDER, "settings.json");

/** Opens a page, has `script` prepare a row in it, and returns a way to call what it prepared. */
async function openSide(browser, address, script, options) {
  const page = await browser.newPage();
  await page.goto(address);
  await page.evaluate(
    async ([script, json]) => {
      const { prepare } = await import(new URL(script, location).href);
      globalThis.side = await prepare(JSON.parse(json));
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

/** The search is made once for each machine, browser, peer and piece of work. */
async function remembered(about, retune, search) {
  const key = JSON.stringify([cpus()[0]?.model, availableParallelism(), ...about]);
  const known = existsSync(SETTINGS) ? JSON.parse(readFileSync(SETTINGS, "utf8")) : {};
  if (retune || !known[key]) {
    known[key] = await search();
    writeFileSync(SETTINGS, JSON.stringify(known));
  }
  return known[key];
}

/** Medians. In a long row the first turns count too: should one be cold, the median drops it. */
async function takeTurns(firstTimes, sides) {
  const isLong = firstTimes.reduce((sum, time) => sum + time) > LONG;
  const times = firstTimes.map((time) => (isLong ? [time] : []));
  while (times[0].length < (isLong ? 3 : 9)) {
    for (const [at, time] of sides.entries()) times[at].push(await time());
  }
  const [ours, peer] = times.map(median);
  return { ours, peer, detail: `median of ${times[0].length}` };
}

export async function race(name, row, site, { relaxedSimd, int8, alone, retune }) {
  const { model, exporter, batchSizes, peer: script = "ort.js" } = row;
  const file = (exporter || !alone) && onnxFile(model, int8 ? "int8.py" : exporter);
  const blank = `${site.url}blank.html`;
  const ours = await openSide(site.browser, blank, "./bench/ours.js", { name, file, relaxedSimd });
  const { record, answers, elapsed } = await ours.call("answers");
  if (alone) return takeTurns([elapsed], [() => ours.call("time")]);

  const { folder, version } = peerFiles(script);
  const server = await servePeer(folder);
  try {
    const openPeer = (threads) =>
      openSide(site.browser, `${server.url}peers/blank.html`, `./${script}`, {
        name,
        file,
        threads,
        record,
      });
    const about = [site.browser.version(), version, name, file, batchSizes];
    const { threads, batchSize } = await remembered(about, retune, () =>
      fastestSetting(openPeer, batchSizes),
    );
    const peer = await openPeer(threads);
    const theirs = await peer.call("answers", batchSize);
    const gap = largestGap(answers, theirs.answers);
    if (!(gap <= (int8 ? SAME_ANSWER_INT8 : SAME_ANSWER))) {
      throw new Error(`the two sides' answers differ by ${gap}`);
    }
    const found = await takeTurns(
      [elapsed, theirs.elapsed],
      [() => ours.call("time"), () => peer.call("time", batchSize)],
    );
    found.detail +=
      `; answers agree within ${gap.toExponential(0)}` +
      `; the peer is fastest with threads ${threads}, batch size ${batchSize}`;
    return found;
  } finally {
    server.close();
  }
}
