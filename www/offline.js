// Has the service worker keep the site on this device, and offers a new version once that is whole.

import { hasRelaxedSimd } from "./package/engine.js";

const { serviceWorker } = navigator;
const version = document.querySelector('meta[name="site-version"]').content;
const offer = document.createElement("div");

function offerUpdate(text, update) {
  const message = Object.assign(document.createElement("p"), { textContent: text });
  const button = (textContent, onclick) =>
    Object.assign(document.createElement("button"), { textContent, onclick });
  offer.className = "notice update";
  offer.setAttribute("role", "status");
  offer.replaceChildren(
    message,
    button("Update", update),
    button("Later", () => offer.remove()),
  );
  document.body.append(offer);
}

async function keep() {
  const script = `service-worker.js${hasRelaxedSimd() ? "?relaxed" : ""}`;
  const registration = await serviceWorker.register(script);
  const greet = (worker) => worker.postMessage({ version });
  const announce = () => offerUpdate("A new version of Rushlight is ready.", update);

  function update() {
    const { waiting } = registration;
    if (!waiting) return location.reload();
    waiting.onstatechange = () => location.reload();
    waiting.postMessage("take over");
  }

  function watch(worker) {
    if (!worker || !registration.active) return;
    if (worker.state === "installed") announce();
    worker.addEventListener("statechange", () => {
      if (worker.state === "installed") announce();
      if (worker.state === "activated") greet(worker);
    });
  }

  serviceWorker.onmessage = ({ data }) => {
    if (data === "ready") document.documentElement.dataset.offline = "ready";
    if (data === "crowded") offerUpdate("Close your other Rushlight tabs, then update.", update);
    // After a forced reload, it is the worker that is behind the page.
    if (registration.installing || registration.waiting) return;
    if (data === "ready") offer.remove();
    if (data === "outdated") announce();
  };
  registration.onupdatefound = () => watch(registration.installing);
  watch(registration.waiting);
  watch(registration.installing);
  const { active } = await serviceWorker.ready;
  await registration.update().catch(() => undefined);
  greet(active);
}

await keep();
