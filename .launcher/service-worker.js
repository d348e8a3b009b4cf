// Writes a built site's service worker, with its files' hashes, and stamps the page with their
// version: node .launcher/service-worker.js [FOLDER]

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const WORKER = "service-worker.js";
/** Beyond this a model's file waits until it is asked for, and the package keeps it. */
const LARGE_FILE = 2e6;
const site = process.argv[2] ?? "dist";

const read = (path) => readFileSync(join(site, path));
const sha256 = (content) => createHash("sha256").update(content).digest("hex");

function isKept(path) {
  const file = statSync(join(site, path));
  if (!file.isFile() || path === WORKER) return false;
  if (path.startsWith("models/")) return file.size < LARGE_FILE;
  // Types, licences and Node's entry are for those who take the package elsewhere.
  return !/^package\/(node|LICENSE|README|package\.json|.*\.d\.ts$)|(^|\/)\./.test(path);
}

function stamp(version) {
  const page = String(read("index.html"));
  const stamped = page.replace(/(name="site-version" content=")\w*/, `$1${version}`);
  writeFileSync(join(site, "index.html"), stamped);
}

const paths = readdirSync(site, { recursive: true }).filter(isKept).sort();
const source = readFileSync(`www/${WORKER}`, "utf8");

stamp("");
const files = Object.fromEntries(paths.map((path) => [path, sha256(read(path))]));
const version = sha256(source + JSON.stringify(files)).slice(0, 16);
stamp(version);
files["index.html"] = sha256(read("index.html"));
const [, policy] = /"Content-Security-Policy"\s+content="(.*?)"/.exec(read("index.html"));
const listing = JSON.stringify({ version, policy, files });
writeFileSync(join(site, WORKER), `const SITE = ${listing};\n${source}`);
