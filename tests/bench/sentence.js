// What the rows on DistilBERT share.

/** A sample text. Each word is one token, and [CLS] and [SEP] make 24. */
export const WORDS = `i will use this loan to pay off my credit card debt and
  then save for a better home near my work`.split(/\s+/);

/** Those words over and over, as a text of `tokens` tokens with its two marks. */
export const textOf = (tokens) =>
  Array.from({ length: tokens - 2 }, (_, at) => WORDS[at % WORDS.length]).join(" ");

export async function toInput(folder, copies) {
  const vocabulary = (await (await fetch(`${folder}vocab.txt`)).text()).split("\n");
  const tokens = copies.flatMap((words) => ["[CLS]", ...words, "[SEP]"]);
  const data = BigInt64Array.from(tokens, (token) => BigInt(vocabulary.indexOf(token)));
  return { data, shape: [WORDS.length + 2] };
}
