//! The rules by which a result is compared with its expected values.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// A value with no sampling error still has f32 rounding: this share of the largest value.
const ROUNDING: f64 = 1e-4;

#[derive(Deserialize)]
pub struct Check {
    path: String,
    expected: Value,
    #[serde(flatten)]
    rule: Rule,
}

#[derive(Deserialize)]
#[serde(tag = "rule", rename_all = "lowercase")]
enum Rule {
    Equal,
    Close { tolerance: f64, scale: f64 },
    Sampled { tolerance: f64, scale: f64, errors: String },
    Correlated { least: f64 },
    Pure { least: f64 },
}

impl Check {
    pub fn verify(&self, result: &Value) -> Result<(), String> {
        let actual = pick(result, &self.path);
        let (found, expected) = (numbers(&actual), numbers(&self.expected));
        let problem = match &self.rule {
            _ if found.len() != expected.len() => {
                Some(format!("{} values, not {}", found.len(), expected.len()))
            }
            Rule::Equal => {
                (actual != self.expected).then(|| format!("{actual}, not {}", self.expected))
            }
            Rule::Close { tolerance, scale } => stray(&found, &expected, |_| tolerance * scale),
            Rule::Sampled { tolerance, scale, errors } => {
                let errors = numbers(&pick(result, errors));
                let wide = errors.iter().find(|&&error| error > tolerance * scale);
                wide.map(|error| {
                    format!("a standard error of {error} is too wide to test anything")
                })
                .or(stray(&found, &expected, |i| (4.0 * errors[i]).max(ROUNDING * scale)))
            }
            Rule::Correlated { least } => {
                below(median_correlation(&actual, &self.expected), *least)
            }
            Rule::Pure { least } => below(purity(&found, &expected), *least),
        };
        problem.map_or(Ok(()), |problem| Err(format!("{}: {problem}", self.path)))
    }
}

fn pick(value: &Value, path: &str) -> Value {
    if path.is_empty() {
        return value.clone();
    }
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    match (value, key.strip_prefix('*')) {
        (Value::Array(items), Some(step)) => {
            items.iter().step_by(step.parse().unwrap_or(1)).map(|item| pick(item, rest)).collect()
        }
        (Value::Array(items), None) if key == "#" => items.len().into(),
        (Value::Array(items), None) if key.starts_with('@') => {
            pick(items.iter().find(|item| item["id"] == key[1..]).unwrap_or(&Value::Null), rest)
        }
        (Value::Number(_), None) if key == "value" => value.clone(),
        _ => pick(value.pointer(&format!("/{key}")).unwrap_or(&Value::Null), rest),
    }
}

/// Nested lists flattened, with NaN for whatever is not a number.
fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => vec![value.as_f64().unwrap_or(f64::NAN)],
    }
}

fn stray(found: &[f64], expected: &[f64], allowed: impl Fn(usize) -> f64) -> Option<String> {
    found.iter().zip(expected).enumerate().find_map(|(i, (found, expected))| {
        let agree = (found - expected).abs() <= allowed(i) || (found.is_nan() && expected.is_nan());
        (!agree).then(|| format!("value {i} is {found}, not {expected} ± {}", allowed(i)))
    })
}

fn below(figure: f64, least: f64) -> Option<String> {
    (figure.is_nan() || figure < least).then(|| format!("{figure} is below {least}"))
}

fn median_correlation(found: &Value, expected: &Value) -> f64 {
    let centred = |list: &Value| {
        let values = numbers(list);
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut correlations: Vec<f64> = (0..expected.as_array().map_or(0, Vec::len))
        .map(|i| (centred(&found[i]), centred(&expected[i])))
        .map(|(a, b)| dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt())
        .collect();
    correlations.sort_by(f64::total_cmp);
    correlations[(correlations.len() - 1) / 2]
}

fn purity(segments: &[f64], truth: &[f64]) -> f64 {
    let mut counts = BTreeMap::<u32, BTreeMap<u32, u32>>::new();
    for (&segment, &label) in segments.iter().zip(truth) {
        *counts.entry(segment as u32).or_default().entry(label as u32).or_default() += 1;
    }
    let majorities: u32 = counts.values().filter_map(|labels| labels.values().max()).sum();
    f64::from(majorities) / truth.len() as f64
}
