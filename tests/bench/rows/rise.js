// RISE with 128 masks, on ResNet-18 at 224 × 224.
//
// A record does not hold its masks, so the peer gets masks of its own, which cost it the same.
// The two sides are compared on the whole image and on the first few of those.

import { asking, CLASSES, photograph, pixelsOf, SIZE, TABBY, toInput } from "../photograph.js";

const [MASKS, COMPARED, CELLS] = [128, 8, 7];

export const model = "resnet18";
export const target = 2.5;
export const batchSizes = [1, 2, 4, 16];
export const command = "explain";

export const request = async (folder) => ({
  ...asking(await photograph(folder)),
  method: "rise",
  samples: MASKS,
});

/** The photograph with about half of its cells grey. Copy 0 is whole. */
async function maskedCopy(folder, copy) {
  const context = await pixelsOf(folder);
  context.fillStyle = "grey";
  const side = SIZE / CELLS;
  for (let cell = 0; cell < CELLS ** 2; cell++) {
    const hidden = Math.imul(copy * (cell + 1) ** 2, 0x9e3779b1) < 0;
    if (hidden)
      context.fillRect((cell % CELLS) * side, Math.floor(cell / CELLS) * side, side, side);
  }
  return context;
}

export async function ourAnswers({ result, provenance }, model, folder) {
  if (provenance.samples !== MASKS) throw new Error(`${provenance.samples} masks were scored`);
  const answers = [result.score];
  for (let copy = 1; copy < COMPARED; copy++) {
    const image = await (await maskedCopy(folder, copy)).canvas.convertToBlob();
    answers.push((await model.score(asking(image))).result.scores[0]);
  }
  return answers;
}

export async function peerInput(folder) {
  const copies = Array.from({ length: MASKS }, (_, copy) => maskedCopy(folder, copy));
  return toInput(folder, await Promise.all(copies));
}

export const peerAnswers = (logits) =>
  Array.from({ length: COMPARED }, (_, copy) => logits[copy * CLASSES + TABBY]);
