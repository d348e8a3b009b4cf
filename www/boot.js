// Starts the page's WebAssembly. If that cannot start, or panics later, the splash says so.

const splash = document.getElementById("splash");

function fail(message) {
  splash.querySelector("#splash-message").textContent = message;
  splash.classList.add("failed");
  document.body.replaceChildren(splash);
}

// Following the link would drop the part of the address that holds the view.
splash.querySelector("#splash-retry").addEventListener("click", (event) => {
  event.preventDefault();
  location.reload();
});

addEventListener("rushlight-panic", () =>
  fail("Rushlight stopped because of a fault of its own. Retry to reload the page."),
);

/** Keeping the site for offline use waits until nothing is loading or about to be drawn. */
function keepWhenQuiet(wasQuiet) {
  const busy = '.waiting :is(progress, [role="status"]), .finding[data-state="waiting"]';
  const isQuiet = !document.querySelector(busy);
  // Without a connection or storage, the site works as it would without this.
  if (isQuiet && wasQuiet) import("./offline.js").catch(() => undefined);
  else setTimeout(keepWhenQuiet, 1000, isQuiet);
}

/**
 * In Firefox a worker that starts from a blob bypasses the service worker. So where there is one,
 * workers start from their own address, and it gives them the page's Content-Security-Policy.
 */
async function startWorkersOffline() {
  const { platform } = await import("./package/platform.js");
  const fromBlob = platform.spawn;
  platform.spawn = () =>
    navigator.serviceWorker?.controller
      ? new Worker("package/worker.js", { type: "module" })
      : fromBlob();
}

const { script, wasm } = document.querySelector("script[data-wasm]").dataset;
try {
  const page = await import(new URL(script, document.baseURI).href);
  await startWorkersOffline();
  await page.default({ module_or_path: new URL(wasm, document.baseURI) });
  if (!splash.classList.contains("failed")) splash.remove();
  keepWhenQuiet(false);
} catch (error) {
  fail(
    `Rushlight could not start (${error.message}). Check your connection and retry. ` +
      "It needs a recent browser with WebAssembly switched on.",
  );
}
