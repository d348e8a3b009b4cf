// Loading what needs setting up first: a zip, a bare ONNX file, or any model with a table.

import type { ReplayRequest } from "./audit-types.js";
import { makeDesk, type Start } from "./desk.js";
import type { Choices } from "./desk-types.js";
import { MANIFEST, toBlob } from "./folder.js";
import type { Content, LoadOptions, Model, Request } from "./types.js";

type Command = (request?: Request, options?: object) => Promise<unknown>;

const asFile = (name: string, blob: Blob): File =>
  blob instanceof File && blob.name === name ? blob : new File([blob], name);

/** A bare model knows no columns, so it is set up afresh for each table that a request brings. */
function fittedOnDemand(
  bare: Model,
  open: (data: Content, choices: Choices) => Promise<Model>,
): Model {
  const fitted = new Set<{ data: Content; key: string; model: Promise<Model>; jobs: number }>();
  let disposed = false;
  const drop = (model: Promise<Model>): void =>
    void model.then(
      (it) => it.dispose(),
      () => undefined,
    );

  async function run(name: string, request: Request = {}, options?: object): Promise<unknown> {
    const call = (model: Model, request: Request): Promise<unknown> =>
      (model[name as keyof Model] as Command)(request, options);
    const { data, ignore, ...rest } = request;
    if (data == null || disposed) return call(bare, request);
    // A replay sets the model up as its record says.
    const { record } = request as Partial<ReplayRequest>;
    const { label, adverse, check_scores, reading } = record?.request ?? rest;
    const asked = { label, adverse, check_scores, reading, ignore };
    const key = JSON.stringify(record?.provenance?.sources?.choices ?? asked);
    // Bytes can have changed since the last request.
    const isFixed = typeof data === "string" || data instanceof Blob;
    const entry = [...fitted].find((it) => isFixed && it.data === data && it.key === key) ?? {
      data,
      key,
      model: open(data, JSON.parse(key) as Choices),
      jobs: 0,
    };
    entry.jobs++;
    fitted.add(entry);
    for (const idle of [...fitted].filter(({ jobs }) => jobs === 0)) {
      fitted.delete(idle);
      drop(idle.model);
    }
    try {
      const model = await entry.model.catch((error: unknown) => {
        fitted.delete(entry);
        throw error;
      });
      return await call(model, rest);
    } finally {
      entry.jobs--;
    }
  }

  const commands = Object.entries(bare).filter(([, member]) => typeof member === "function");
  return {
    ...bare,
    ...Object.fromEntries(commands.map(([name]) => [name, run.bind(null, name)])),
    dispose(): void {
      disposed = true;
      bare.dispose();
      fitted.forEach(({ model }) => drop(model));
    },
  };
}

export async function loadOwn(
  files: Map<string, Blob>,
  options: LoadOptions,
  start: Start,
): Promise<Model> {
  const desk = makeDesk(start, options.relaxedSimd ?? true);
  try {
    const given = [...files].map(([name, blob]) => asFile(name, blob));
    const kit = await desk.add(null, given, options);
    const { data, choices, ...plain } = options;
    if (data != null) kit.table = data instanceof File ? data : asFile("table", toBlob(data));
    const model = await desk.open(kit, choices, plain);
    const isBare = !kit.table && !kit.model.some(({ name }) => name === MANIFEST);
    if (!isBare || !model.info.manifest.input.table) return model;
    const lasting = { ...plain };
    delete lasting.signal;
    delete lasting.onProgress;
    return fittedOnDemand(model, (data, asked) =>
      loadOwn(files, { ...lasting, data, choices: { ...choices, ...asked } }, start),
    );
  } finally {
    desk.dispose();
  }
}
