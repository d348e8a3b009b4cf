// Fetching files, and keeping the ones that have a hash between visits.

import { cancelled, RushlightError } from "./error.js";
import { platform } from "./platform.js";

export interface Fetching {
  signal?: AbortSignal | undefined;
  onBytes?: (count: number) => void;
  cache?: RequestCache;
}

export async function download(
  url: URL,
  { signal, onBytes, cache = "default" }: Fetching,
): Promise<Blob> {
  try {
    const response = await platform.fetch(url, { signal: signal ?? null, cache });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const count = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, next): void {
        onBytes?.(chunk.length);
        next.enqueue(chunk);
      },
    });
    return await new Response(response.body?.pipeThrough(count)).blob();
  } catch (error) {
    if (signal?.aborted) throw cancelled();
    const cause = (error as Error).message;
    throw new RushlightError(
      "download",
      url.protocol === "file:"
        ? `Could not read a file (${cause}). Check the path.`
        : `Could not download ${url.pathname} (${cause}). Check your connection and retry.`,
    );
  }
}

/** Storage can be missing, blocked or full. The file is then downloaded each time. */
async function withCache<T>(use: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await use(await caches.open("rushlight-files"));
  } catch {
    return undefined;
  }
}

/** Insecure pages have no `crypto.subtle` and no cache. The engine checks the hash in any case. */
async function matches(file: Blob, sha256: string): Promise<boolean> {
  if (!crypto.subtle) return true;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === sha256;
}

export async function downloadOnce(url: URL, sha256: string, fetching: Fetching): Promise<Blob> {
  // One entry per address, so a new version of a file replaces the old one.
  const kept = await withCache(async (cache) => {
    const file = await (await cache.match(url))?.blob();
    return file && (await matches(file, sha256)) ? file : undefined;
  });
  if (kept) {
    fetching.onBytes?.(kept.size);
    return kept;
  }
  const file = await download(url, { ...fetching, cache: "no-cache" });
  if (!(await matches(file, sha256))) {
    throw new RushlightError(
      "download",
      `${url.pathname} does not match the SHA-256 in the manifest. Retry: the download may be damaged.`,
    );
  }
  await withCache((cache) => cache.put(url, new Response(file)));
  return file;
}
