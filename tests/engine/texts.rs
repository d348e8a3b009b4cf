//! Awkward texts.

use rushlight::cli::open_model;
use rushlight::schema::{Cut, Tables};
use serde_json::json;

use crate::support::{TINY_BERT, assert_refused, every_method, explain, result};

const NONE: &Tables = &Tables { data: None, background: None };

#[test]
fn an_empty_or_endless_text_is_refused() {
    let model = open_model(TINY_BERT).unwrap();
    for text in ["", " \n\t ", "\u{200b}"] {
        assert_refused(
            &model,
            json!({"method": "ig", "input": {"text": text}}),
            "nothing to explain",
        );
    }
    assert_refused(
        &model,
        json!({"method": "ig", "input": {"text": "a".repeat(100_001)}}),
        "100,000",
    );
}

#[test]
fn one_word_gets_the_whole_change() {
    let model = open_model(TINY_BERT).unwrap();
    let mut additive = 0;
    for request in every_method(&model, &json!({"text": "debt"}), 500) {
        let found = explain(&model, request.clone(), NONE);
        let [part] = &found.parts[..] else { panic!("{request}") };
        if let Some(reference) = found.reference_score {
            let gap = found.score.unwrap() - reference - part.attribution;
            assert!(gap.abs() < 1e-4 + 4.0 * part.error.unwrap_or(0.0), "{request}: {gap}");
            additive += 1;
        }
    }
    assert_eq!(additive, 9);
}

#[test]
fn a_repeated_word_has_a_value_for_each_place() {
    let model = open_model(TINY_BERT).unwrap();
    for request in every_method(&model, &json!({"text": "late once but never late again"}), 200) {
        let parts = explain(&model, request.clone(), NONE).parts;
        assert_eq!([&parts[0].name, &parts[4].name], ["late"; 2]);
        assert_ne!(parts[0].attribution, parts[4].attribution, "{request}");
    }
}

#[test]
fn spans_fall_on_the_original_characters() {
    let model = open_model("sentiment").unwrap();
    for (text, words) in [
        ("Café fees😀 for Zoë", vec!["Café", "fees😀", "for", "Zoë"]),
        ("Cafe\u{301} 我的债务", vec!["Cafe\u{301}", "我", "的", "债", "务"]),
        ("a<b \"x\"", vec!["a", "<", "b", "\"", "x", "\""]),
    ] {
        let parts =
            explain(&model, json!({"method": "rollout", "input": {"text": text}}), NONE).parts;
        let spanned =
            |[start, end]: [usize; 2]| text.chars().take(end).skip(start).collect::<String>();
        assert_eq!(parts.iter().map(|part| spanned(part.span.unwrap())).collect::<Vec<_>>(), words);
        assert_eq!(parts.iter().map(|part| &part.name).collect::<Vec<_>>(), words);
    }
}

#[test]
fn a_cut_is_recorded_and_the_same_text_is_scored_and_explained() {
    let model = open_model("sentiment").unwrap();
    let text = |tokens: usize| json!({"text": "debt ".repeat(510) + &"joy ".repeat(tokens - 510)});
    let score =
        result(&model, json!({"command": "score", "input": text(510)}), NONE)["scores"][0].as_f64();
    for tokens in [510, 511, 600] {
        let found = explain(&model, json!({"method": "rollout", "input": text(tokens)}), NONE);
        assert_eq!(found.cut, (tokens > 510).then_some(Cut { tokens, kept: 510, at: 2550 }));
        assert_eq!((found.score, found.parts.len()), (score, 510));
        assert_eq!(found.notes.iter().any(|note| note.contains("is cut")), tokens > 510);
    }
}

#[test]
fn a_text_scores_the_same_alone_and_among_others() {
    let model = open_model(TINY_BERT).unwrap();
    let texts = ["late rent", "my job", "I never missed the rent again", "debt", "late rent"];
    let scores = |input| {
        result(&model, json!({"command": "score", "target": 0, "input": input}), NONE)["scores"]
            .clone()
    };
    let alone = texts.map(|text| scores(json!({"text": text}))[0].clone());
    assert_eq!(scores(json!({"texts": texts})), json!(alone));
}
