// Keeps one version of the site on the device, and serves that version alone. The build puts SITE
// before this script: the version, each file's SHA-256 by its path, and the page's policy.
/* global SITE, clients, registration, skipWaiting */

const ROOT = registration.scope;
/** Two copies of the site can share an origin. */
const FAMILY = `rushlight-site ${ROOT} `;
const CACHE = FAMILY + SITE.version;
const HASHES = new Map(Object.entries(SITE.files));

class OtherVersion extends Error {}

async function matches(response, sha256) {
  const digest = await crypto.subtle.digest("SHA-256", await response.clone().arrayBuffer());
  const digits = Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0"));
  return digits.join("") === sha256;
}

/** Files are kept by their hash, so an update downloads only those that changed. */
const keyOf = (path) => `${ROOT}${HASHES.get(path)}.${path.split(".").at(-1)}`;

async function stored(path, options) {
  try {
    const response = await caches.match(keyOf(path), options);
    return response && (await matches(response, HASHES.get(path))) ? response : undefined;
  } catch {
    return undefined;
  }
}

async function download(path) {
  const address = ROOT + path.split("/").map(encodeURIComponent).join("/");
  const response = await fetch(address, { cache: "no-cache" });
  if (!response.ok && response.status !== 404) throw new Error(`status ${response.status}`);
  if (!(await matches(response, HASHES.get(path)))) throw new OtherVersion(path);
  // A new response, since a page cannot be opened from one that was redirected.
  const headers = { "content-type": response.headers.get("content-type") ?? "" };
  return new Response(await response.blob(), { headers });
}

const store = async (path, response) => (await caches.open(CACHE)).put(keyOf(path), response);

/** Of the engine's builds, a browser needs those with relaxed SIMD or those without. */
function isNeeded(path) {
  const relaxed = new URL(location).searchParams.has("relaxed");
  return !path.startsWith("package/engine/") || path.includes("-relaxed") === relaxed;
}

async function install() {
  for (const path of [...HASHES.keys()].filter(isNeeded)) {
    await store(path, (await stored(path)) ?? (await download(path)));
  }
}

async function forgetOthers() {
  // A still newer version may be filling its own cache.
  if (registration.installing) return;
  for (const name of await caches.keys()) {
    if (name.startsWith(FAMILY) && name !== CACHE) await caches.delete(name);
  }
}

async function serve(path) {
  const kept = await stored(path, { cacheName: CACHE });
  if (kept) return kept;
  try {
    const response = await download(path);
    await store(path, response.clone()).catch(() => undefined);
    return response;
  } catch (error) {
    if (!(error instanceof OtherVersion)) throw error;
    // This version's file is gone from the device and from the host: the next load starts afresh.
    await registration.unregister();
    // Only a page runs this. To anything else the answer is a failed download.
    const headers = { "content-type": "text/html" };
    return new Response("<script>location.reload()</script>", { status: 503, headers });
  }
}

/** A worker that starts from an address is bound only by the policy that comes with its script. */
function withPolicy({ body, status, headers }) {
  return new Response(body, {
    status,
    headers: [...headers, ["content-security-policy", SITE.policy]],
  });
}

/** A page of this version can be served from here on. */
async function greet(page, version) {
  if (version === SITE.version) await clients.claim();
  page.postMessage(version === SITE.version ? "ready" : "outdated");
}

/** Another tab would be left with an old page and new files, so this waits until there is none. */
async function takeOver(page) {
  const tabs = await clients.matchAll({ includeUncontrolled: true });
  if (tabs.filter(({ url }) => url.startsWith(ROOT)).length > 1) page.postMessage("crowded");
  else await skipWaiting();
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(forgetOthers()));

addEventListener("message", (event) => {
  const { source, data } = event;
  event.waitUntil(data === "take over" ? takeOver(source) : greet(source, data.version));
});

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(ROOT)) return;
  const path = decodeURIComponent(request.url.slice(ROOT.length).replace(/[?#].*/, ""));
  const file = path || "index.html";
  if (!HASHES.has(file)) return;
  event.respondWith(request.destination === "worker" ? serve(file).then(withPolicy) : serve(file));
});
