// What the wide survey runs: its shapes, and each method's request at a small and a large size.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { CLI } from "../command-line.js";
import { MODELS } from "../pages.js";
import { exported, PEER_FOLDER } from "../peers/files.js";
import { textOf } from "../sentence.js";

/** Those that peers/shapes.py writes. */
export const MADE = [
  { id: "mlp-300", kind: "table" },
  { id: "trees", kind: "table" },
  { id: "background-5000", kind: "table" },
  { id: "depthwise", kind: "image" },
];

export const SHAPES = [...MODELS, ...MADE].flatMap(({ id, kind }) =>
  kind === "text"
    ? [7, 400].map((tokens) => ({ name: `${id}-${tokens}`, id, kind, text: textOf(tokens) }))
    : [{ name: id, id, kind }],
);

let made;

export function folderOf(id) {
  if (!MADE.some((it) => it.id === id)) return `dist/models/${id}`;
  made ??= exported("taiwan-all-fields", "shapes.py", "-shapes");
  return join(PEER_FOLDER, made, id);
}

export const describe = (id) => JSON.parse(execFileSync(CLI, ["describe", folderOf(id), "--json"]));

/** Small and large: samples by the kind of input, and steps, rows and groups for any. */
const AMOUNTS = {
  table: [1000, 20_000],
  image: [64, 640],
  text: [64, 640],
  steps: [8, 128],
  rows: [200, 2000],
  groups: [6, 12],
};

/** `size` is 0 or 1. A method with nothing to enlarge has no large request. */
function explanation({ kind, text }, { id: method, budget }, fields, size) {
  const request = { method, input: text ? { text } : { row: 1 } };
  if (budget) {
    const samples = (AMOUNTS[budget.unit] ?? AMOUNTS[kind])[size];
    return { ...request, samples: Math.min(samples, budget.max) };
  }
  if (method === "exact-shap" && kind === "table") {
    const count = AMOUNTS.groups[size];
    const group = (_, own) => fields.filter((_, at) => at % count === own).map(({ name }) => name);
    return { ...request, settings: { groups: Array.from({ length: count }, group) } };
  }
  if (method === "exact-shap" && kind === "image") {
    return { ...request, settings: { segmentation: "grid", regions: [4, 9][size] } };
  }
  if (size === 0) return request;
  return kind === "table" ? { method, first: AMOUNTS.rows[0] } : undefined;
}

/** Each has its `method`, `size`, the package's `command` and a `request`. */
export function runsOf(shape) {
  const { methods, effects, manifest } = describe(shape.id);
  const fields = manifest.input.table?.fields;
  const features = fields && [fields.find(({ kind }) => kind !== "category").name];
  return [...methods, ...effects]
    .filter(({ unavailable }) => !unavailable)
    .flatMap((method) =>
      ["small", "large"].flatMap((size, at) => {
        const request = effects.includes(method)
          ? { method: method.id, features, samples: method.budget && AMOUNTS.rows[at] }
          : explanation(shape, method, fields, at);
        if (!request) return [];
        const command = request.features ? "effect" : request.first ? "explainAll" : "explain";
        return [{ method: method.id, size, command, request }];
      }),
    );
}
