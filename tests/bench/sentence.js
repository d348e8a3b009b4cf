// What the rows on DistilBERT share.

/** A sample text. Each word is one token, and [CLS] and [SEP] make 24. */
export const WORDS = `i will use this loan to pay off my credit card debt and
  then save for a better home near my work`.split(/\s+/);

export async function toInput(folder, copies) {
  const vocabulary = (await (await fetch(`${folder}vocab.txt`)).text()).split("\n");
  const tokens = copies.flatMap((words) => ["[CLS]", ...words, "[SEP]"]);
  const data = BigInt64Array.from(tokens, (token) => BigInt(vocabulary.indexOf(token)));
  return { data, shape: [WORDS.length + 2] };
}
