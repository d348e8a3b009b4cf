//! The tables of docs/methods.md say what the methods say of themselves.

use rushlight::effect::EFFECTS;
use rushlight::method::METHODS;
use rushlight::schema::{About, Axiom};

fn choice(about: &About) -> String {
    let inputs: Vec<&str> = about.inputs.iter().map(|kind| kind.plural()).collect();
    format!(
        "| `{}` | {} | {} | {} | {} |\n",
        about.id,
        about.name,
        inputs.join(", "),
        about.pick,
        about.cost
    )
}

fn axioms(about: &About) -> String {
    let marks = Axiom::ALL.map(|axiom| if about.axioms.contains(&axiom) { "yes" } else { "" });
    format!("| `{}` | {} |\n", about.id, marks.join(" | "))
}

#[test]
fn the_manual_lists_every_method() {
    let manual = std::fs::read_to_string("docs/methods.md").unwrap();
    let methods = || METHODS.iter().map(|method| &method.about);
    let tables: [String; 3] = [
        methods().map(choice).collect(),
        methods().filter(|about| !about.axioms.is_empty()).map(axioms).collect(),
        EFFECTS.iter().map(|method| choice(&method.about)).collect(),
    ];
    let absent: Vec<&str> =
        tables.iter().map(String::as_str).filter(|&rows| !manual.contains(rows)).collect();
    assert!(absent.is_empty(), "docs/methods.md should have these rows:\n{}", absent.join("\n"));
}
