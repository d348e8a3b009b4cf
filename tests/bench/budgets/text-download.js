// The bytes that the host sends for DistilBERT over two visits.

import { statSync } from "node:fs";

import { packagePage } from "../pages.js";

export const [limit, unit] = [75, "MB"];

export async function measure(site) {
  const page = await packagePage(site);
  const visits = [];
  site.intercept = (path) => {
    if (path.startsWith("models/"))
      visits[visits.length - 1] += statSync(`dist/${path}`).size / 1e6;
  };
  while (visits.length < 2) {
    visits.push(0);
    await page.reload();
    await page.evaluate(async () => {
      const { load } = await import("./package/index.js");
      (await load("models/sentiment/", { workers: 1 })).dispose();
    });
  }
  site.intercept = undefined;
  return { ours: visits[0] + visits[1], detail: `${visits[1].toFixed(3)} on the second visit` };
}
