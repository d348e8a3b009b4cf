// Occlusion with a 32-pixel patch at stride 16, on ResNet-18 at 224 × 224.

import { asking, CLASSES, photograph, pixelsOf, SIZE, TABBY, toInput } from "../photograph.js";

const [PATCH, STRIDE] = [32, 16];
const PLACES = (SIZE - PATCH) / STRIDE + 1;

export const model = "resnet18";
export const target = 4;
export const batchSizes = [1, 2, 4, 16];
export const command = "explain";

export const request = async (folder) => ({
  ...asking(await photograph(folder)),
  method: "occlusion",
  settings: { patch: PATCH, stride: STRIDE, baseline: "black" },
});

export const ourAnswers = ({ result }) => result.map.values;

const corner = (patch) => [patch % PLACES, Math.floor(patch / PLACES)].map((at) => at * STRIDE);

/** The last copy is whole. */
export async function peerInput(folder) {
  const copies = [];
  for (let patch = 0; patch <= PLACES ** 2; patch++) {
    const context = await pixelsOf(folder);
    if (patch < PLACES ** 2) context.fillRect(...corner(patch), PATCH, PATCH);
    copies.push(context);
  }
  return toInput(folder, copies);
}

export function peerAnswers(logits) {
  const falls = Array.from({ length: SIZE ** 2 }, () => []);
  for (let patch = 0; patch < PLACES ** 2; patch++) {
    const [left, top] = corner(patch);
    const fall = logits[PLACES ** 2 * CLASSES + TABBY] - logits[patch * CLASSES + TABBY];
    for (let y = top; y < top + PATCH; y++) {
      for (let x = left; x < left + PATCH; x++) falls[y * SIZE + x].push(fall);
    }
  }
  return falls.map((own) => own.reduce((sum, fall) => sum + fall) / own.length);
}
