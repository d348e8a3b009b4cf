// Gzipped bytes fetched until the first explanation is drawn, beside ONNX Runtime Web's runtime.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";

import { worst } from "../results.js";

const RUNTIME = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"];

export const target = 2;

const megabytes = (files) =>
  files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0) / 1e6;

export async function measure(site) {
  const page = await site.newPage();
  const fetched = new Set();
  site.intercept = (path) => void fetched.add(`dist/${path}`);
  await page.goto(site.url);
  await page.locator('.finding[data-state="done"] canvas').first().waitFor();
  const files = [...fetched];
  site.intercept = undefined;
  const runtime = RUNTIME.map((name) => `node_modules/onnxruntime-web/dist/${name}`);
  const { detail } = worst(files.map((file) => [basename(file), megabytes([file])]));
  return { ours: megabytes(files), peer: megabytes(runtime), unit: "MB", detail };
}
