// Safari cannot be run everywhere, so what the built site uses is looked up in MDN's compatibility
// data. Names are checked, but not the values of options and properties.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";

import ts from "typescript";

import { npmPackages } from "../browser/tools.js";

const OLDEST = "17.5";
/** Each of these is used only where it is found, or does no harm where it is ignored. */
const OPTIONAL = [
  ...["Symbol.dispose", "dispose"],
  // A dependency's bindings for byte streams, which the page never makes.
  ...["byobRequest", "respond"],
  ...["resize", "scrollbar-width", "-webkit-slider-thumb", "-moz-range-thumb", "page"],
];
/** Members of the package and of a module, which share their names with features of the web. */
const OURS = ["reasons", "memory", "zip"];

const data = `${npmPackages("@mdn/browser-compat-data@8.1.9")}/@mdn/browser-compat-data/data.json`;
const { api, css, javascript, webassembly } = JSON.parse(readFileSync(data, "utf8"));
const built = readdirSync("dist", { recursive: true }).map((path) => `dist/${path}`);
const read = (path) => readFileSync(path, "utf8");

const isLater = (version) =>
  version.replace("≤", "").localeCompare(OLDEST, "en", { numeric: true }) > 0;

const isIn = (browser, feature) =>
  [feature.__compat.support[browser]]
    .flat()
    .filter(({ flags, prefix, alternative_name }) => !(flags || prefix || alternative_name))
    .some(
      ({ version_added: added, version_removed: removed }) =>
        added && !isLater(added) && (!removed || isLater(removed)),
    );

/** `uses` pairs each name with the features that it could mean. Unknown names are left out. */
function assertSupported(uses, atLeast) {
  const known = [...new Map(uses)]
    .map(([name, features]) => [name, features.filter((it) => it?.__compat)])
    .filter(([, features]) => features.length > 0);
  assert.ok(known.length >= atLeast, `only ${known.length} features were recognised`);
  const lacking = known
    .filter(([, features]) => !features.some((it) => isIn("safari", it) && isIn("safari_ios", it)))
    .map(([name]) => name);
  assert.deepEqual(
    lacking.filter((name) => ![...OPTIONAL, ...OURS].includes(name)),
    [],
  );
}

const owners = [...Object.values(api), ...Object.values(javascript.builtins)];
const membersOf = (owner, name) =>
  [name, `${name}_static`, `${name.replace(/^on/, "")}_event`].map((key) => owner?.[key]);
const anywhere = (name) => [
  api[name],
  javascript.builtins[name],
  ...owners.flatMap((it) => membersOf(it, name)),
];

test("the scripts use what Safari has", () => {
  const sources = readdirSync("crate/js").filter((name) => /^(?!node).*\.ts$/.test(name));
  const scripts = [
    ...sources.map((name) => `crate/js/${name}`),
    ...built.filter((path) => path.endsWith(".js") && !path.startsWith("dist/package/")),
  ];
  const program = ts.createProgram(scripts, {
    allowJs: true,
    target: ts.ScriptTarget.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    types: [],
  });
  const checker = program.getTypeChecker();
  const uses = [];
  function visit(node) {
    ts.forEachChild(node, visit);
    if (!ts.isIdentifier(node)) return;
    const declaration = checker.getSymbolAtLocation(node)?.declarations?.[0];
    if (declaration && !program.isSourceFileDefaultLibrary(declaration.getSourceFile())) return;
    const owner = declaration?.parent.name?.text.replace(/Constructor$/, "");
    const exact = membersOf(api[owner] ?? javascript.builtins[owner], node.text);
    // Where the type is unknown, as in wasm-bindgen's scripts, any owner of that name will do.
    if (exact.some(Boolean)) uses.push([`${owner}.${node.text}`, exact]);
    else if (node.getSourceFile().fileName.endsWith(".js"))
      uses.push([node.text, anywhere(node.text)]);
  }
  for (const path of scripts) visit(program.getSourceFile(path));
  assertSupported(uses, 200);
});

test("the styles use what Safari has", () => {
  const text = built
    .filter((path) => path.endsWith(".css"))
    .map(read)
    .join("\n")
    .replace(/\/\*.*?\*\//gs, "");
  const types = [css.types, ...Object.values(css.types)];
  const uses = [
    [/(?<=[{;]\s*)[a-z-]+(?=:[^{}]*[;}])/g, [css.properties]],
    [/(?<=[\w)\]:]:|^:| :)[a-z-]+/gm, [css.selectors]],
    [/(?<=@)[a-z-]+/g, [css["at-rules"]]],
    [/(?<![:\w-])[a-z-]+(?=\()/g, types],
  ].flatMap(([pattern, places]) =>
    text.match(pattern).map((name) => [name, places.map((place) => place[name])]),
  );
  assertSupported(uses, 80);
});

test("the WebAssembly without relaxed SIMD uses what Safari has", () => {
  // Rust's defaults for the target, and .cargo/config.toml's addition.
  const names = [
    "BigInt-to-i64-integration",
    "bulk-memory-operations",
    "fixed-width-SIMD",
    "multi-value",
    "non-trapping-float-to-int-conversions",
    "reference-types",
    "sign-extension-operations",
  ];
  const uses = names.map((name) => [name, [webassembly[name]]]);
  uses.push(["module workers", [api.Worker.Worker.ecmascript_modules]]);
  assertSupported(uses, uses.length);
});
