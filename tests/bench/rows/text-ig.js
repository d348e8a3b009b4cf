// Integrated Gradients with 32 steps on 24 tokens. The peer has no gradients, so it is charged for
// 32 forward passes alone. The sides are compared on the scores at the two ends of the path.

import { toInput, WORDS } from "../sentence.js";

const STEPS = 32;

export const model = "sentiment";
export const target = 0.9;
export const batchSizes = [1, 4, 16, 32];
export const command = "explain";

export const request = () => ({
  method: "ig",
  input: { text: WORDS.join(" ") },
  target: 1,
  samples: STEPS,
});

export const ourAnswers = ({ result }) => [result.score, result.reference_score];

const ends = [WORDS, WORDS.map(() => "[MASK]")];
export const peerInput = (folder) =>
  toInput(
    folder,
    Array.from({ length: STEPS }, (_, step) => ends[step % 2]),
  );

export const peerAnswers = (logits) => ends.map((_, i) => logits[2 * i + 1] - logits[2 * i]);
