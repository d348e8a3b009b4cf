// A user's own files in the package give what they give on the command line.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { start } from "./harness.js";
import { german, table } from "./own.js";

const TREES = "tests/onnx/models/xgboost.onnx";
const folder = mkdtempSync(join(tmpdir(), "rushlight-"));
const cli = (...words) =>
  JSON.parse(execFileSync("target/release/rushlight", [...words, "--json"], { stdio: "pipe" }));

let site, page;
before(async () => {
  site = await start({ "own/": folder, "onnx/": "tests/onnx/models", "inputs/": "tests/own" });
  page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
  await page.evaluate(async () => {
    Object.assign(globalThis, await import("./package/index.js"));
    globalThis.file = async (path) =>
      new File([await (await fetch(path)).blob()], path.split("/").pop());
  });
});
after(async () => {
  await site.close();
  rmSync(folder, { recursive: true });
});

function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function assertClose(found, expected) {
  assert.equal(found.length, expected.length);
  found.forEach((score, at) => assert.ok(Math.abs(score - expected[at]) < 1e-4, `row ${at + 1}`));
}

test("a bare ONNX model takes a table with a request or on loading", async () => {
  const loans = table("a,b,note,c,d,e,bad", ([a, b, ...rest]) => [a, b, "x", ...rest, 0].join());
  const data = saved("loans.csv", loans);
  const { scores } = cli("score", TREES, "--data", data, "--label=bad", "--ignore=note").result;
  const [asked, loaded, refusal] = await page.evaluate(async (data) => {
    const { load, file } = globalThis;
    const choices = { label: "bad", ignore: ["note"] };
    const bare = await load(await (await file("onnx/xgboost.onnx")).arrayBuffer());
    const fitted = await load("onnx/xgboost.onnx", { data, choices });
    const refusal = await bare.score({ data }).catch(({ code, message }) => [code, message]);
    const records = [await bare.score({ data, ...choices }), await fitted.score()];
    [bare, fitted].forEach((model) => model.dispose());
    return [...records.map(({ result }) => result.scores), refusal];
  }, loans);
  assertClose(asked, scores);
  assert.deepEqual(loaded, asked);
  assert.match(refusal.join(" "), /^invalid-input The model takes 5 inputs in order/);
});

test("a failed check stops an explanation, with a code of its own", async () => {
  const data = table("a,b,c,d,e", (row) => row.map((value) => value * 1e4).join());
  const [code, notes] = await page.evaluate(async (data) => {
    const model = await globalThis.load("onnx/xgboost.onnx", { data });
    const request = { method: "tree-shap", input: { row: 1 } };
    const code = await model.explain(request).catch((error) => error.code);
    const { result } = await model.explain({ ...request, anyway: true });
    model.dispose();
    return [code, result.notes];
  }, data);
  assert.equal(code, "failed-check");
  assert.match(notes[0], /far outside the model's range/);
});

test("zips pass both ways, and training gives the same bits each time", async () => {
  const [data, zip] = [saved("german.csv", german()), join(folder, "native.zip")];
  cli("train", data, "--label", "default", "--out", zip);
  const found = await page.evaluate(async () => {
    const { load, file, openDesk } = globalThis;
    const scores = async (model) => (await model.score().finally(model.dispose)).result.scores;
    const desk = await openDesk();
    const kit = await desk.add(null, [await file("own/german.csv")]);
    const epochs = [];
    const onEpoch = (epoch) => epochs.push(epoch);
    const trained = await desk.train(kit, { label: "default" }, { onEpoch });
    desk.dispose();
    const again = await desk.train(kit, { label: "default" });
    return {
      records: [trained.record, again.record],
      epochs,
      zip: [...new Uint8Array(await (await desk.save(trained.kit)).arrayBuffer())],
      own: await scores(await desk.open(trained.kit, {}, { workers: 3 })),
      native: await scores(await load("own/native.zip")),
    };
  });
  assert.deepEqual(found.records[0], found.records[1]);
  assert.deepEqual(found.epochs, found.records[0].result.epochs);
  assertClose(found.native, cli("score", zip).result.scores);
  assertClose(cli("score", saved("page.zip", Buffer.from(found.zip))).result.scores, found.own);
});

test("a shipped model reads a workbook", async () => {
  const [workbook, own] = await page.evaluate(async () => {
    const model = await globalThis.load("models/german/");
    const records = [
      await model.score({ data: await globalThis.file("inputs/german-rows.xlsx") }),
      await model.score({ first: 3 }),
    ];
    model.dispose();
    return records.map(({ result }) => result.scores);
  });
  assert.equal(own.length, 3);
  assert.deepEqual(workbook, own);
  assert.deepEqual(page.problems, []);
});
