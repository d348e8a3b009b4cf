// Lets the engine read a Blob piece by piece, inside a worker.

import type { Numbered } from "./protocol.js";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const PIECE = 1 << 21;
const REPORT_EVERY = 100;

export interface Reader {
  id: number;
  size: number;
  read(position: number, into: Uint8Array): number;
}

export function reader(
  { id, blob, held }: Numbered,
  report: (done: number, total: number) => void,
): Reader {
  let start = -1;
  let piece = new Uint8Array();
  let nextReport = performance.now() + REPORT_EVERY;
  return {
    id,
    size: blob.size,
    read(position, into): number {
      const offset = position % PIECE;
      if (start !== position - offset) {
        start = position - offset;
        piece = new Uint8Array(
          held?.slice(start, start + PIECE) ??
            new FileReaderSync().readAsArrayBuffer(blob.slice(start, start + PIECE)),
        );
        if (performance.now() >= nextReport) {
          report(start, blob.size);
          nextReport = performance.now() + REPORT_EVERY;
        }
      }
      const bytes = piece.subarray(offset, offset + into.length);
      into.set(bytes);
      return bytes.length;
    },
  };
}
