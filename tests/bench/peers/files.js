// The peer's ONNX files, made on first use in the user's cache folder.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const REQUIREMENTS = "tests/bench/peers/requirements.txt";
const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");

export const PEER_FOLDER = join(cache, "rushlight", "bench");

// Standard output is kept for the results.
const call = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

export function python() {
  if (process.env.RUSHLIGHT_PYTHON) return process.env.RUSHLIGHT_PYTHON;
  const environment = join(PEER_FOLDER, "python");
  const interpreter = join(environment, "bin", "python");
  if (!existsSync(interpreter)) call("python3", "-m", "venv", environment);
  call(interpreter, "-m", "pip", "install", "--quiet", "--requirement", REQUIREMENTS);
  return interpreter;
}

const TFJS = ["tfjs", "tfjs-backend-wasm"].map((name) => `@tensorflow/${name}`);

/** TensorFlow.js is large and only a benchmark needs it, so it stays out of the project's packages. */
export function installPeers() {
  if (existsSync(join(PEER_FOLDER, "node_modules", TFJS[1]))) return;
  const pinned = TFJS.map((name) => `${name}@4.22.0`);
  call("npm", "install", "--ignore-scripts", "--no-audit", "--prefix", PEER_FOLDER, ...pinned);
}

/** The name of a built model's ONNX file. New weights or a new script give a new name. */
export function onnxFile(model, exporter = "export.py") {
  const script = `tests/bench/peers/${exporter}`;
  const folder = `dist/models/${model}`;
  const hash = createHash("sha256");
  for (const source of [script, `${folder}/manifest.json`]) hash.update(readFileSync(source));
  const name = `${model}-${hash.digest("hex").slice(0, 12)}.onnx`;
  const path = join(PEER_FOLDER, name);
  if (!existsSync(path)) {
    mkdirSync(PEER_FOLDER, { recursive: true });
    call(python(), script, folder, `${path}.part`);
    renameSync(`${path}.part`, path);
  }
  return name;
}
