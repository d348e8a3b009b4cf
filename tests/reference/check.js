// The rules by which a result is compared with its expected values. README.md describes them.

import assert from "node:assert/strict";

// A value with no sampling error still has f32 rounding: this share of the largest value.
const ROUNDING = 1e-4;

export function pick(value, path) {
  if (path === "") return value ?? null;
  const [key, ...keys] = path.split(".");
  const rest = keys.join(".");
  if (key === "#") return value?.length ?? null;
  if (key.startsWith("@"))
    return pick(
      value?.find(({ id }) => id === key.slice(1)),
      rest,
    );
  if (key === "value" && typeof value === "number") return value;
  if (!key.startsWith("*") || !Array.isArray(value)) return pick(value?.[key], rest);
  const step = Number(key.slice(1) || 1);
  return value.filter((_, i) => i % step === 0).map((item) => pick(item, rest));
}

const flat = (value) => [value].flat(Infinity);
const sum = (values) => values.reduce((total, value) => total + value, 0);

function assertClose(actual, expected, allowed) {
  const found = flat(actual);
  flat(expected).forEach((value, i) => {
    const agree =
      value === null || found[i] === null
        ? value === found[i]
        : Math.abs(found[i] - value) <= allowed(i);
    assert.ok(agree, `value ${i} is ${found[i]}, not ${value} ± ${allowed(i)}`);
  });
}

function correlation(...lists) {
  const [a, b] = lists.map((list) => list.map((value) => value - sum(list) / list.length));
  return sum(a.map((value, i) => value * b[i])) / (Math.hypot(...a) * Math.hypot(...b));
}

const rules = {
  equal: (actual, { expected }) => assert.deepEqual(actual, expected),

  close: (actual, { expected, tolerance, scale }) =>
    assertClose(actual, expected, () => tolerance * scale),

  sampled(actual, { expected, tolerance, scale, errors: path }, result) {
    const errors = flat(pick(result, path));
    const widest = Math.max(...errors);
    const tooWide = `a standard error of ${widest} is too wide to test anything`;
    assert.ok(widest <= tolerance * scale, tooWide);
    assertClose(actual, expected, (i) => Math.max(4 * errors[i], ROUNDING * scale));
  },

  correlated(actual, { expected, least }) {
    const sorted = expected.map((list, i) => correlation(list, actual[i])).sort((a, b) => a - b);
    const median = sorted[(sorted.length - 1) >> 1];
    assert.ok(median >= least, `${median} is below ${least}`);
  },

  pure(actual, { expected, least }) {
    const counts = [];
    actual.forEach((segment, i) => {
      const labels = (counts[segment] ??= {});
      labels[expected[i]] = (labels[expected[i]] ?? 0) + 1;
    });
    const purity = sum(counts.map((labels) => Math.max(...Object.values(labels)))) / actual.length;
    assert.ok(purity >= least, `${purity} is below ${least}`);
  },
};

export function verify(check, result) {
  const actual = pick(result, check.path);
  try {
    const [found, expected] = [flat(actual).length, flat(check.expected).length];
    assert.ok(found === expected, `${found} values, not ${expected}`);
    rules[check.rule](actual, check, result);
  } catch (cause) {
    throw new Error(`${check.path}: ${cause.message}`, { cause });
  }
}
