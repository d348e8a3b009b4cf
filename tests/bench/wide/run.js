// Every method on every shape that supports it, through the package, the page and the command line.

import { readFileSync } from "node:fs";

import { start } from "../../browser/harness.js";
import { rounded } from "../results.js";
import { namedEngine } from "./profile.js";
import { folderOf, MADE, runsOf, SHAPES } from "./runs.js";
import { SURFACES } from "./surfaces.js";

/** A run is made if each of these lists has either none of the given words or one that fits. */
const CHOICES = {
  shape: [...SHAPES.map(({ name }) => name), "table", "image", "text"],
  method: readFileSync("docs/methods.md", "utf8").match(/(?<=^\| `)[\w+-]+(?=` \| [A-Z])/gm),
  size: ["small", "large"],
  through: Object.keys(SURFACES),
};

export const WORDS = [...new Set(Object.values(CHOICES).flat())];

async function openSite() {
  const site = await start(
    Object.fromEntries(MADE.map(({ id }) => [`models/${id}/`, folderOf(id)])),
  );
  const added = MADE.map((it) => ({ ...it, title: it.id, bytes: 0, available: true }));
  const index = [...JSON.parse(readFileSync("dist/models/index.json")), ...added];
  const engine = namedEngine();
  site.intercept = (path, response) =>
    path === "models/index.json"
      ? Boolean(response.end(JSON.stringify(index)))
      : engine(path, response);
  return site;
}

/** A run that was stopped is scaled up by the share that it had done, if it had reported one. */
function summary({ elapsed, cpu, share, refused, inside, outside }) {
  if (refused) return { ms: null, note: "refused", detail: refused };
  const scaled = (time) => rounded(time / (share || 1));
  return {
    ms: scaled(elapsed),
    ...(cpu !== undefined && { cpu: scaled(cpu) }),
    ...(share !== undefined && { note: share ? "estimated" : "at least" }),
    ...(outside !== undefined && { "% in model": inside, detail: outside }),
  };
}

export async function wide(words, cap) {
  const fits = (choice, ...names) =>
    names.some((name) => words.includes(name)) || !CHOICES[choice].some((it) => words.includes(it));
  const site = await openSite();
  const results = [];
  try {
    for (const shape of SHAPES.filter(({ name, kind }) => fits("shape", name, kind))) {
      const runs = runsOf(shape).filter((it) => fits("method", it.method) && fits("size", it.size));
      for (const [through, open] of Object.entries(SURFACES)) {
        if (runs.length === 0 || !fits("through", through)) continue;
        const surface = await open(site, shape, cap);
        for (const run of runs) {
          const found = await surface.time(run);
          if (!found) continue;
          const { method, size } = run;
          results.push({ shape: shape.name, method, size, through, ...summary(found) });
          console.error(
            Object.entries(results.at(-1))
              .map((it) => it.join(" "))
              .join("; "),
          );
        }
        await surface.close();
      }
    }
  } finally {
    await site.close();
  }
  return results;
}
