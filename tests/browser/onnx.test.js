// Bare ONNX files through the package. Their numbers are checked in reference.test.js.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { start } from "./harness.js";

let site, page;
before(async () => {
  site = await start({ "onnx/": "tests/onnx" });
  page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
});
after(() => site.close());

const firstExpected = (name) =>
  JSON.parse(readFileSync(`tests/reference/cases/onnx-${name}.json`, "utf8")).cases[0].checks[0]
    .expected[0];

test("an image model loads from its address", async () => {
  const score = await page.evaluate(async () => {
    const { load } = await import("./package/index.js");
    const model = await load("onnx/models/torch-cnn.onnx");
    const image = await (await fetch("onnx/inputs/noise-22x18.png")).blob();
    return (await model.score({ input: { image }, target: 0 })).result.scores[0];
  });
  assert.ok(Math.abs(score - firstExpected("torch-cnn")) < 1e-4);
});

test("a table model loads from its files, and asks for missing external data", async () => {
  const { score, refusal } = await page.evaluate(async () => {
    const { load } = await import("./package/index.js");
    const file = async (name) =>
      new File([await (await fetch(`onnx/models/${name}`)).blob()], name);
    const files = await Promise.all(["torch-external.onnx", "torch-external.onnx.data"].map(file));
    const data = await (await fetch("onnx/inputs/numbers-data.csv")).text();
    const { result } = await (await load(files)).score({ data });
    return { score: result.scores[0], refusal: await load(files[0]).catch((it) => it.message) };
  });
  assert.ok(Math.abs(score - firstExpected("torch-external")) < 1e-4);
  assert.match(refusal, /torch-external\.onnx\.data, which is missing/);
});

test("weights over 500 MB as f32 are refused from their shapes", async () => {
  const code = await page.evaluate(async () => {
    const { load } = await import("./package/index.js");
    // A graph with one stored tensor of 2²⁸ values, and an opset.
    const tensor = [0x08, 0x80, 0x80, 0x80, 0x80, 0x01, 0x10, 0x01];
    const file = Uint8Array.of(0x3a, 10, 0x2a, 8, ...tensor, 0x42, 2, 0x10, 13);
    return load(file).catch((error) => error.code);
  });
  assert.equal(code, "too-large");
});
