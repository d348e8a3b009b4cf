// The crate, installed outside the checkout from git and from its package, and used as a library.
// Git gives the last commit; the package gives the files as they are.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { assertLines, emptyFolder, example, EXPLAIN } from "./outside.js";

/** The most that crates.io accepts. */
const MOST_BYTES = 10e6;
const { folder, run } = emptyFolder();
const { version } = JSON.parse(readFileSync("crate/js/package.json", "utf8"));
const unpacked = `rushlight-${version}`;
// The three builds share their dependencies, with each other and with the next run.
const target = resolve("target/outside");
const crate = `${target}/package/${unpacked}.crate`;
const cargo = (args, cwd = folder) =>
  run("cargo", args, { cwd, env: { ...process.env, CARGO_TARGET_DIR: target } });

before(() => {
  cargo(["package", "--locked", "--no-verify", "--allow-dirty", "--package", "rushlight"], ".");
  run("tar", ["xzf", crate]);
});

test("the packaged crate is small enough to publish", () => {
  assert.ok(statSync(crate).size < MOST_BYTES);
});

for (const [root, source] of [
  ["git", ["--git", pathToFileURL(".").href, "rushlight"]],
  ["package", ["--path", unpacked]],
]) {
  test(`cargo install from ${root} gives a command line with its models`, () => {
    cargo(["install", "--locked", "--root", root, ...source]);
    const { parts } = JSON.parse(run(join(folder, root, "bin/rushlight"), EXPLAIN)).result;
    assertLines(parts.map(({ name, attribution }) => `${name} ${attribution}`));
  });
}

test("the library runs the example of docs/rust.md", () => {
  const user = join(folder, "user");
  mkdirSync(join(user, "src"), { recursive: true });
  writeFileSync(join(user, "src/main.rs"), example("rust", "rust"));
  writeFileSync(join(user, "Cargo.toml"), '[package]\nname = "user"\nedition = "2024"\n');
  copyFileSync(join(folder, unpacked, "Cargo.lock"), join(user, "Cargo.lock"));
  cargo(["add", "--path", `../${unpacked}`], user);
  assertLines(cargo(["run", "--release", "--quiet"], user).trim().split("\n"));
});
