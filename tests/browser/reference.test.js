// Runs the case files of tests/reference through the package, on both WebAssembly builds.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { after, before, describe, test } from "node:test";

import { verify } from "../reference/check.js";
import { start } from "./harness.js";

const CASES = "tests/reference/cases";
const FOLDERS = "target/reference/browser";
const { RUSHLIGHT_SLOW, RUSHLIGHT_CASE = "" } = process.env;

const suites = readdirSync(CASES)
  .map((file) => JSON.parse(readFileSync(`${CASES}/${file}`, "utf8")))
  .map(({ model, cases }) => ({
    model,
    cases: cases
      .filter(({ slow }) => !slow || RUSHLIGHT_SLOW === "1")
      .filter(({ name }) => `${model}: ${name}`.includes(RUSHLIGHT_CASE)),
  }))
  .filter(({ cases }) => cases.length > 0);
assert.ok(suites.length > 0, "no case matches RUSHLIGHT_CASE");

// Shipped models are tested as the site serves them. The command line writes out the others.
const isShipped = (model) => !model.includes("/");
mkdirSync(FOLDERS, { recursive: true });
for (const { model } of suites.filter(({ model }) => !isShipped(model))) {
  const folder = `${FOLDERS}/${basename(model)}`;
  execFileSync("target/release/rushlight", ["fetch", model, "--out", folder]);
}

// One page serves every model, so each build of the engine is compiled once.
let site, page;
before(async () => {
  site = await start({ "folders/": FOLDERS });
  page = await site.newPage();
  await page.goto(`${site.url}blank.html`);
});
after(() => site.close());

async function open(model, relaxedSimd) {
  await page.evaluate(
    async ([source, relaxedSimd]) => {
      const { load } = await import("./package/index.js");
      globalThis.model = await load(source, { relaxedSimd });
    },
    [`${isShipped(model) ? "models" : "folders"}/${basename(model)}/`, relaxedSimd],
  );
}

async function resultOf({ request, files = {} }, input = request.input) {
  const read = (role, encoding) => files[role] && readFileSync(files[role], encoding);
  const filled = {
    ...request,
    input: { ...input, image: read("image", "base64") },
    data: read("data", "utf8"),
    background: read("background", "utf8"),
  };
  const record = await page.evaluate(async (json) => {
    const { command, ...request } = JSON.parse(json);
    return JSON.stringify(await globalThis.model[command](request));
  }, JSON.stringify(filled));
  return JSON.parse(record);
}

for (const { model, cases } of suites) {
  for (const relaxedSimd of [true, false]) {
    describe(`${model}, ${relaxedSimd ? "with" : "without"} relaxed SIMD`, () => {
      before(() => open(model, relaxedSimd));
      after(() => page.evaluate(() => globalThis.model.dispose()));

      for (const entry of cases) {
        test(`${entry.name} matches ${entry.source}`, async () => {
          const inputs = entry.inputs ?? [entry.request.input];
          const records = await Promise.all(inputs.map((input) => resultOf(entry, input)));
          assert.equal(records[0].provenance.build.includes("relaxed"), relaxedSimd);
          const results = records.map(({ result }) => result);
          for (const check of entry.checks) verify(check, entry.inputs ? results : results[0]);
        });
      }
    });
  }
}
