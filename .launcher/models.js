// Fills dist/models with the shipped models and any others named, and writes their index.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";

const OUT = "dist/models";
/** The page opens on the first model of each kind. */
const FIRST = ["taiwan", "collateral", "narrative"];
const [cli, ...added] = process.argv.slice(2);

const manifestOf = (folder) => JSON.parse(readFileSync(`${folder}/manifest.json`, "utf8"));
const fetched = (model, id) =>
  spawnSync(cli, ["fetch", model, "--out", `${OUT}/${id}`], { stdio: "inherit" }).status === 0;

function entry(id, folder, available) {
  const { title, input, files } = manifestOf(folder);
  const bytes = files.reduce((sum, file) => sum + (file.bytes ?? 0), 0);
  return { id, title, kind: Object.keys(input)[0], bytes, available };
}

function shipped(id) {
  if (fetched(id, id)) return entry(id, `${OUT}/${id}`, true);
  if (!manifestOf(`models/${id}`).hub) process.exit(1);
  console.error(`The site will be served without ${id}.`);
  return entry(id, `models/${id}`, false);
}

function own(model, index) {
  const id = `own-${index + 1}-${basename(resolve(model)).replace(/[^\w.-]/g, "-")}`;
  if (!fetched(model, id)) process.exit(1);
  return entry(id, `${OUT}/${id}`, true);
}

rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT, { recursive: true });
const ids = readdirSync("models").filter((id) => existsSync(`models/${id}/manifest.json`));
ids.sort((a, b) => FIRST.includes(b) - FIRST.includes(a));
writeFileSync(`${OUT}/index.json`, JSON.stringify([...ids.map(shipped), ...added.map(own)]));
