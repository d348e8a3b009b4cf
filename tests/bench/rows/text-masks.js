// 256 distinct masked copies of a text of 24 tokens, on DistilBERT.

import { toInput, WORDS } from "../sentence.js";

// Multiplying by an odd number scatters the bits and never gives the same mask twice.
const copies = Array.from({ length: 256 }, (_, copy) =>
  WORDS.map((word, i) => ((Math.imul(copy, 0x9e3779b1) >>> i) & 1 ? "[MASK]" : word)),
);

export const model = "sentiment";
export const target = 2;
export const batchSizes = [1, 4, 16, 64];
export const command = "score";

export const request = () => ({
  input: { texts: copies.map((words) => words.join(" ")) },
  target: 1,
  scale: "logit",
});

export const ourAnswers = ({ result }) => result.scores;

export const peerInput = (folder) => toInput(folder, copies);

export const peerAnswers = (logits) => copies.map((_, i) => logits[2 * i + 1] - logits[2 * i]);
