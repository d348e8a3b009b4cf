// Records cross between the browser and the command line; the model card; the dictionary.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { start } from "./harness.js";

const SLOW = process.env.RUSHLIGHT_SLOW === "1";
const scratch = mkdtempSync(join(tmpdir(), "rushlight-"));

let site, page;
before(async () => {
  site = await start({ "onnx/": "tests/onnx" });
  page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
  await page.evaluate(async () => {
    const { load } = await import("./package/index.js");
    globalThis.using = async (source, use) => {
      const model = await load(source);
      return use(model).finally(() => model.dispose());
    };
  });
});
after(async () => {
  rmSync(scratch, { recursive: true });
  await site.close();
});
/* global using */

function cli(...words) {
  const options = { encoding: "utf8", maxBuffer: 1 << 28 };
  const { stdout, stderr, status } = spawnSync(
    "target/release/rushlight",
    [...words, "--json"],
    options,
  );
  assert.ok(status < 2, stderr);
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

function replayedByCli(saved, ...words) {
  writeFileSync(join(scratch, "record.json"), JSON.stringify(saved));
  return cli("replay", join(scratch, "record.json"), ...words);
}

function assertAgrees(replay) {
  assert.notEqual(replay.verdict, "different", JSON.stringify(replay, null, 1));
  assert.deepEqual(
    replay.changes.map(({ what }) => what),
    ["build"],
  );
}

const CASES = {
  taiwan: [
    "score",
    "explain --row 1 --method ig",
    "explain --row 2 --method permutation-shap --seed 3",
    "explain --row 3 --method lime --set features=5",
    "effect --feature LIMIT_BAL --method ale --samples 500",
    "reasons --row 1 --field PAY_0=2 --cutoff 0.2",
    "validate --method fidelity --samples 8",
  ],
  collateral: [
    "explain --row 1 --method ig --samples 16",
    "explain --row 2 --method lime --samples 150",
    "explain --row 3 --method grad-cam",
  ],
  narrative: [
    "explain --row 1 --method gradient",
    "validate --row 1 --method dictionary --set shown=2",
  ],
};

for (const [id, lines] of Object.entries(CASES)) {
  test(`records of ${id} cross between Chromium and the command line`, async () => {
    const native = lines
      .map((line) => line.split(" "))
      .flatMap(([command, ...words]) => cli(command, id, ...words));
    const found = await page.evaluate(
      ([id, native]) =>
        using(`models/${id}`, async (model) => {
          const found = [];
          for (const record of native) {
            const own = await model[record.request.command](record.request);
            found.push({ own, replay: await model.replay({ record }) });
          }
          return found;
        }),
      [id, native],
    );
    found.forEach(({ replay }) => assertAgrees(replay));
    replayedByCli(found.map(({ own }) => own)).forEach(assertAgrees);
  });
}

test("a bare ONNX model's record crosses too", async () => {
  const [model, data] = ["models/xgboost.onnx", "inputs/numbers-data.csv"];
  const [record] = cli(
    "explain",
    `tests/onnx/${model}`,
    "--data",
    `tests/onnx/${data}`,
    "--row",
    "2",
    "--method",
    "tree-shap",
  );
  const { own, replay } = await page.evaluate(
    ([source, data, record]) =>
      using(source, async (model) => ({
        own: await model.explain({ method: "tree-shap", input: { row: 2 }, data }),
        replay: await model.replay({ record, data }),
      })),
    [`onnx/${model}`, readFileSync(`tests/onnx/${data}`, "utf8"), record],
  );
  assertAgrees(replay);
  assertAgrees(
    replayedByCli(own, "--model", `tests/onnx/${model}`, "--data", `tests/onnx/${data}`)[0],
  );
});

test("the package catches a changed weight, background row or result", async () => {
  const found = await page.evaluate(async () => {
    const read = async (name) => (await fetch(`models/taiwan/${name}`)).arrayBuffer();
    const manifest = JSON.parse(new TextDecoder().decode(await read("manifest.json")));
    manifest.files = manifest.files.map(({ name }) => ({ name }));
    const files = { "manifest.json": JSON.stringify(manifest) };
    for (const { name } of manifest.files) files[name] = await read(name);
    const record = await using(files, (model) =>
      model.explain({ method: "deep-shap", input: { row: 1 } }),
    );
    const replay = (changes, record) =>
      using({ ...files, ...changes }, async (model) => {
        const { verdict, changes } = await model.replay({ record });
        return [verdict, ...changes.map(({ what }) => what)].join(" ");
      }).catch((error) => error.code);
    const weights = new Uint8Array(files["model.safetensors"].slice());
    weights[weights.length - 4] ^= 1;
    const rows = new TextDecoder().decode(files["background.csv"]).trim().split("\n");
    const edited = structuredClone(record);
    edited.result.parts[0].attribution += 0.001;
    return [
      await replay({}, record),
      await replay({ "model.safetensors": weights }, record),
      await replay({ "background.csv": rows.with(1, rows[2]).join("\n") }, record),
      await replay({}, edited),
      await replay({}, { some: "thing" }),
    ];
  });
  assert.deepEqual(found, [
    "identical",
    "different model",
    "different background",
    "different",
    "invalid-input",
  ]);
});

test("a cancelled report keeps what has finished", async () => {
  const { code, card } = await page.evaluate(() =>
    using("models/german", async (model) => {
      const stop = new AbortController();
      let card;
      const onProgress = ({ partial }) => {
        card = partial ?? card;
        if (card.analyses.some(({ record }) => record)) stop.abort();
      };
      const code = await model
        .report({}, { signal: stop.signal, onProgress })
        .catch(({ code }) => code);
      return { code, card };
    }),
  );
  assert.equal(code, "cancelled");
  const replays = replayedByCli(card);
  assert.equal(replays.length, 1);
  assertAgrees(replays[0]);
});

test("the dictionary is fetched only when it is used", async () => {
  const counts = await page.evaluate(async () => {
    await caches
      .open("rushlight-files")
      .then((cache) => cache.delete("models/narrative/dictionary.safetensors"));
    performance.clearResourceTimings();
    const fetched = () =>
      performance.getEntriesByType("resource").filter(({ name }) => name.includes("dictionary"))
        .length;
    return using("models/narrative", async (model) => {
      await model.score({ input: { text: "rent" } });
      const before = fetched();
      await model.validate({ method: "dictionary", input: { text: "rent" } });
      return [before, fetched()];
    });
  });
  assert.deepEqual(counts, [0, 1]);
});

test("a whole card from Chromium replays on the command line", { skip: !SLOW }, async () => {
  const card = await page.evaluate(() => using("models/taiwan", (model) => model.report()));
  const replays = replayedByCli(card);
  assert.equal(replays.length, card.analyses.filter(({ not_run }) => !not_run).length);
  replays.forEach(assertAgrees);
});
