// Gzipped bytes fetched until the first explanation is drawn, beside ONNX Runtime Web's runtime.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const RUNTIME = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"];

export const target = 2;

const megabytes = (files) =>
  files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0) / 1e6;

export async function measure(site) {
  const page = await site.newPage();
  const fetched = new Set();
  page.context().on("request", (request) => {
    const address = request.url().replace(/[?#].*/, "");
    if (address.startsWith(site.url))
      fetched.add(`dist/${address.slice(site.url.length) || "index.html"}`);
  });
  await page.goto(site.url);
  await page.locator('.finding[data-state="done"] canvas').first().waitFor();
  const files = [...fetched];
  await page.context().close();
  const runtime = RUNTIME.map((name) => `node_modules/onnxruntime-web/dist/${name}`);
  return { ours: megabytes(files), peer: megabytes(runtime), unit: "MB" };
}
