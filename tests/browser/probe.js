// Watches a page's workers and memory from outside the product, for budgets and the soak test.

/** In the page, before its scripts. It defines `probe`. */
export function installProbe() {
  function watchMemory() {
    const memories = [];
    for (const name of ["instantiate", "instantiateStreaming"]) {
      const instantiate = WebAssembly[name];
      WebAssembly[name] = async (...given) => {
        const made = await instantiate(...given);
        // The page's second file shares the memory of its first.
        const { memory } = (made.instance ?? made).exports;
        if (memory) memories.push(memory);
        return made;
      };
    }
    return () => memories.reduce((sum, memory) => sum + memory.buffer.byteLength, 0);
  }

  function answerPings(bytes) {
    addEventListener("message", (event) => {
      if (!(event.data instanceof MessagePort)) return;
      event.stopImmediatePropagation();
      event.data.postMessage(bytes());
    });
  }

  const moduleOf = (text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const prelude = moduleOf(`(${answerPings})((${watchMemory})());`);
  const workers = new Set();
  globalThis.Worker = class extends Worker {
    constructor(address, options) {
      const both = moduleOf(`import "${prelude}"; import "${new URL(address, location)}";`);
      super(both, options);
      this.addEventListener("message", () => URL.revokeObjectURL(both), { once: true });
      workers.add(this);
    }

    terminate() {
      workers.delete(this);
      super.terminate();
    }
  };

  const ping = (worker) =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => {
        port1.close();
        resolve(data);
      };
      worker.postMessage(port2, [port2]);
    });
  globalThis.probe = {
    workers,
    pageBytes: watchMemory(),
    /** Each worker's WebAssembly memory, once it has dealt with every earlier message. */
    workerBytes: () => Promise.all([...workers].map(ping)),
  };
}

/** Bytes after a garbage collection: the page's heaps, and WebAssembly here and in each worker. */
export async function memoryOf(page) {
  const session = await page.context().newCDPSession(page);
  // The second collection takes what the first one's finalisers let go.
  for (let pass = 0; pass < 2; pass++) await session.send("HeapProfiler.collectGarbage");
  const { usedSize, embedderHeapUsedSize } = await session.send("Runtime.getHeapUsage");
  await session.detach();
  const [own, workers] = await page.evaluate(async () => [
    globalThis.probe.pageBytes(),
    await globalThis.probe.workerBytes(),
  ]);
  const parts = {
    script: usedSize,
    document: embedderHeapUsedSize,
    page: own,
    workers: workers.reduce((sum, bytes) => sum + bytes, 0),
  };
  const megabytes = Object.entries(parts).map(([name, it]) => `${name} ${(it / 1e6).toFixed(1)}`);
  const total = Object.values(parts).reduce((sum, bytes) => sum + bytes);
  return { total, text: `${megabytes.join(", ")} MB` };
}
