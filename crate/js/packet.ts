// Opens what crate/src/web/packet.rs sends.

/** A path of keys, the numbers that belong there, and the length of a row if they form rows. */
type List = [string, Float64Array, number];

/** JSON, and the long lists of numbers that were taken out of it. */
export type Packet = [string, List[]];

type Branch = Record<string, unknown>;

/** Several times quicker than `Array.from`, which iterates. */
function plain(numbers: Float64Array, start: number, length: number): number[] {
  const list = new Array<number>(length);
  for (let at = 0; at < length; at++) list[at] = numbers[start + at] as number;
  return list;
}

export function open<T>([json, lists]: Packet): T {
  const root = JSON.parse(json) as Branch;
  for (const [path, numbers, row] of lists) {
    const keys = path.split(".");
    const last = keys.pop() as string;
    keys.reduce((branch, key) => branch[key] as Branch, root)[last] = row
      ? Array.from({ length: numbers.length / row }, (_, at) => plain(numbers, at * row, row))
      : plain(numbers, 0, numbers.length);
  }
  return root as T;
}

export const buffersOf = ([, lists]: Packet): ArrayBuffer[] =>
  lists.map(([, numbers]) => numbers.buffer as ArrayBuffer);
