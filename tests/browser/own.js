// What the tests of a user's own model share: files to bring, and ways to bring them.

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

export const fixture = (path) => readFileSync(new URL(`../${path}`, import.meta.url));

export const taiwan = () => gunzipSync(fixture("../models/rebuild/data/taiwan.csv.gz"));
export const german = () => gunzipSync(fixture("../models/rebuild/data/german.csv.gz"));

/** The rows that the ONNX fixtures were made for, each written anew by `write`. */
export function table(header, write) {
  const lines = String(fixture("onnx/inputs/numbers-data.csv")).trim().split("\n").slice(1);
  return [header, ...lines.map((line, at) => write(line.split(",").map(Number), at))].join("\n");
}

/** Drops files on the page, as from a file manager. */
export async function dropOn(page, files) {
  const encoded = Object.entries(files).map(([name, content]) => [
    name,
    Buffer.from(content).toString("base64"),
  ]);
  await page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, base64] of files) {
      const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], name));
    }
    document.body.dispatchEvent(
      new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }),
    );
  }, encoded);
}

/** Drops files on the page "Your model", and waits until it has read them. */
export async function drop(page, files) {
  await page.locator(".own").waitFor();
  await dropOn(page, files);
  await idle(page);
}

export const idle = (page) => page.locator(".own:not([data-busy])").waitFor();
