// 256 distinct masked copies of a text of 24 tokens, on DistilBERT.

// A sample text. Each word is one token, and [CLS] and [SEP] make 24.
const WORDS = `i will use this loan to pay off my credit card debt and
  then save for a better home near my work`.split(/\s+/);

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

export async function peerInput(folder) {
  const vocabulary = (await (await fetch(`${folder}vocab.txt`)).text()).split("\n");
  const tokens = copies.flatMap((words) => ["[CLS]", ...words, "[SEP]"]);
  const data = BigInt64Array.from(tokens, (token) => BigInt(vocabulary.indexOf(token)));
  return { data, shape: [WORDS.length + 2] };
}

export const peerAnswers = (logits) => copies.map((_, i) => logits[2 * i + 1] - logits[2 * i]);
