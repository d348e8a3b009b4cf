// The peers' programs and models, installed or made on first use in the user's cache folder.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { CACHE, call, npmPackages } from "../../browser/tools.js";

export const PEER_FOLDER = join(CACHE, "bench");

const TFJS = ["tfjs", "tfjs-backend-wasm"].map((name) => `@tensorflow/${name}@4.22.0`);
const ORT = "node_modules/onnxruntime-web";

function hashOf(...files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest("hex").slice(0, 12);
}

export function python(requirements = "tests/bench/peers/requirements.txt") {
  if (process.env.RUSHLIGHT_PYTHON) return process.env.RUSHLIGHT_PYTHON;
  const environment = join(PEER_FOLDER, `python-${hashOf(requirements)}`);
  const [interpreter, mark] = ["bin/python", ".complete"].map((it) => join(environment, it));
  if (!existsSync(mark)) {
    call("python3", ["-m", "venv", environment]);
    call(interpreter, ["-m", "pip", "install", "--quiet", "--requirement", requirements]);
    writeFileSync(mark, "");
  }
  return interpreter;
}

/** The folder that a peer's script loads its library from. */
export function peerFiles(script) {
  if (script === "tfjs.js") return { folder: npmPackages(...TFJS), version: TFJS[0] };
  const { version } = JSON.parse(readFileSync(`${ORT}/package.json`, "utf8"));
  return { folder: `${ORT}/dist`, version };
}

/** The name of what `exporter` writes for a built model. New weights or scripts give a new name. */
export function exported(model, exporter, ending) {
  const [script, shared] = [exporter, "export.py"].map((it) => `tests/bench/peers/${it}`);
  const folder = `dist/models/${model}`;
  const name = `${model}-${hashOf(script, shared, `${folder}/manifest.json`)}${ending}`;
  const path = join(PEER_FOLDER, name);
  if (!existsSync(path)) {
    mkdirSync(PEER_FOLDER, { recursive: true });
    call(python(), [script, folder, `${path}.part`]);
    renameSync(`${path}.part`, path);
  }
  return name;
}

export const onnxFile = (model, exporter = "export.py") => exported(model, exporter, ".onnx");
