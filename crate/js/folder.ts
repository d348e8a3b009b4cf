// A model's files, from an address or from the user.

import { download, downloadOnce, type Fetching } from "./download.js";
import { RushlightError } from "./error.js";
import { platform } from "./platform.js";
import type { Numbered } from "./protocol.js";
import type { Content, FileEntry, LoadOptions, Manifest, Source } from "./types.js";

export const MANIFEST = "manifest.json";
const MAX_BYTES = 500e6;
/** Every worker parses a smaller sample, so that any of them can lead a job. */
const LARGE_SAMPLE = 2e6;

export interface Folder {
  id: string;
  files: Map<string, Blob>;
  /** Tables need only the small build of the engine. */
  readsTables: boolean;
  bytes: number;
  /** The sample, if only one worker is to read it. */
  sample: Numbered | undefined;
}

const numbers = new WeakMap<Blob, number>();
let lastNumber = 0;

export function numbered(blob: Blob): Numbered {
  const id = numbers.get(blob) ?? ++lastNumber;
  numbers.set(blob, id);
  return { id, blob };
}

async function startsWith(blob: Blob | undefined, ...marks: number[][]): Promise<boolean> {
  const reading = blob?.slice(0, 4).arrayBuffer();
  const start = new Uint8Array((await reading?.catch(() => undefined)) ?? new ArrayBuffer(0));
  return marks.some((mark) => mark.every((byte, at) => start[at] === byte));
}

const ZIP = [0x50, 0x4b, 3, 4];

export const isZip = (blob: Blob | undefined): Promise<boolean> => startsWith(blob, ZIP);

/** The small engine reads neither workbooks nor UTF-16. */
export const needsFullEngine = (table: Blob | undefined): Promise<boolean> =>
  startsWith(table, ZIP, [0xff, 0xfe], [0xfe, 0xff]);

export function toBlob(content: Content): Blob {
  if (content instanceof Blob) return content;
  if (
    typeof content === "string" ||
    content instanceof ArrayBuffer ||
    ArrayBuffer.isView(content)
  ) {
    return new Blob([content as BlobPart]);
  }
  throw new RushlightError("invalid-input", "A file must be given as text, bytes or a Blob.");
}

/** Only what downloading needs is read here. The engine checks the rest. */
export async function outline(file: Blob): Promise<Partial<Manifest>> {
  try {
    return { ...(JSON.parse(await file.text()) as Partial<Manifest>) };
  } catch (error) {
    throw new RushlightError(
      "invalid-model",
      `${MANIFEST} is not JSON (${(error as Error).message}). Check the model's address.`,
    );
  }
}

export function checkSize(bytes: number): number {
  if (bytes <= MAX_BYTES) return bytes;
  throw new RushlightError(
    "too-large",
    "The model is over 500 MB, the limit in a browser. Use the command line.",
  );
}

/** The address that a model's files came from. */
const origins = new WeakMap<Map<string, Blob>, URL>();

async function fetchEntry(
  base: URL,
  { name, sha256 }: FileEntry,
  fetching: Fetching,
): Promise<Blob> {
  const url = new URL(String(name).split("/").map(encodeURIComponent).join("/"), base);
  if (!url.href.startsWith(new URL(".", base).href)) {
    throw new RushlightError("invalid-model", `${name} is outside the model's folder.`);
  }
  return sha256
    ? downloadOnce(url, sha256, fetching)
    : download(url, { ...fetching, cache: "no-cache" });
}

async function fetchFiles(
  base: URL,
  { signal, onProgress }: LoadOptions,
): Promise<Map<string, Blob>> {
  if (!base.pathname.endsWith(MANIFEST))
    base.pathname = base.pathname.replace(/\/?$/, `/${MANIFEST}`);
  const manifest = await download(base, { signal, cache: "no-cache" });
  const { files: listed } = await outline(manifest);
  const entries = Array.isArray(listed) ? listed : [];
  const total = checkSize(entries.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0));
  let loaded = 0;
  const onBytes = (count: number): void => {
    loaded += count;
    onProgress?.({ loaded, total: Math.max(loaded, total) });
  };
  const fetches = entries.map(async (entry): Promise<[string, Blob]> => {
    return [entry.name, await fetchEntry(base, entry, { signal, onBytes })];
  });
  const files = new Map([[MANIFEST, manifest], ...(await Promise.all(fetches))]);
  origins.set(files, base);
  return files;
}

/** A file that loading leaves out. It is downloaded now, if the model was. */
export async function lateFile(
  files: Map<string, Blob>,
  entry: FileEntry,
  fetching: Fetching,
): Promise<Blob | undefined> {
  const base = origins.get(files);
  if (base && !files.has(entry.name))
    files.set(entry.name, await fetchEntry(base, entry, fetching));
  return files.get(entry.name);
}

/** A lone file is a zipped folder or an ONNX model. */
async function lone(file: Blob): Promise<Map<string, Blob>> {
  const usual = (await isZip(file)) ? "model.zip" : "model.onnx";
  return new Map([[file instanceof File && file.name.includes(".") ? file.name : usual, file]]);
}

export async function gatherFiles(
  source: Source,
  options: LoadOptions,
): Promise<Map<string, Blob>> {
  if (typeof source === "string" || source instanceof URL) {
    const url = platform.locate(source);
    const name = /[^/]*\.(onnx|zip)$/i.exec(url.pathname)?.[0];
    if (!name) return fetchFiles(url, options);
    return new Map([[name, await download(url, { signal: options.signal, cache: "no-cache" })]]);
  }
  if (typeof source !== "object" || source === null) {
    throw new RushlightError(
      "invalid-input",
      "Give a model's address, its file or files, or an object of names and contents.",
    );
  }
  if (source instanceof Blob || source instanceof ArrayBuffer || ArrayBuffer.isView(source)) {
    return lone(toBlob(source));
  }
  if (Symbol.iterator in source) return new Map(Array.from(source, (file) => [file.name, file]));
  return new Map(Object.entries(source).map(([name, content]) => [name, toBlob(content)]));
}

export async function openFolder(files: Map<string, Blob>): Promise<Folder> {
  const manifest = files.get(MANIFEST);
  const { id = "model", input, network } = manifest ? await outline(manifest) : {};
  const weights = [...files].filter(([name]) => /\.(safetensors|gguf|onnx|data)$/i.test(name));
  const isOnnx = network instanceof Object && "onnx" in network;
  const bytes = checkSize(weights.reduce((sum, [, file]) => sum + file.size, 0));
  const sample = files.get(input?.table?.sample ?? "");
  const isWorkbook = await isZip(sample);
  const tables = [sample, files.get(input?.table?.background ?? "")];
  const isPlain = !(await Promise.all(tables.map(needsFullEngine))).includes(true);
  return {
    id: String(id),
    files,
    readsTables: input?.table !== undefined && isPlain && !isOnnx,
    bytes,
    sample: sample && (isWorkbook || sample.size > LARGE_SAMPLE) ? numbered(sample) : undefined,
  };
}
