//! Markdown as HTML in which nothing can run and nothing is fetched.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use crate::schema::course::Prose;

pub fn is_id(text: &str, joiner: char) -> bool {
    let fits = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == joiner;
    (1..=64).contains(&text.len()) && text.chars().all(fits)
}

fn term(address: &str) -> Option<&str> {
    address.strip_prefix('#').filter(|id| is_id(id, '-'))
}

/// The ids of the glossary's terms that `markdown` links to.
pub fn terms(markdown: &str) -> impl Iterator<Item = String> {
    Parser::new(markdown).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => term(&dest_url).map(String::from),
        _ => None,
    })
}

pub fn render(markdown: String) -> Prose {
    let mut link_ends = Vec::new();
    let events = Parser::new_ext(&markdown, Options::ENABLE_TABLES).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
            // A heading would break the outline of the page around it.
            Event::Start(Tag::HtmlBlock | Tag::Heading { .. }) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock | TagEnd::Heading(_)) => Event::End(TagEnd::Paragraph),
            // Alignment is written as a style, which the site's policy forbids.
            Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
            Event::Start(Tag::Link { ref dest_url, .. }) => match term(dest_url) {
                Some(id) => {
                    link_ends.push(Some(Event::InlineHtml("</button>".into())));
                    let tag = format!(r#"<button type="button" class="term" data-term="{id}">"#);
                    Event::InlineHtml(tag.into())
                }
                None => {
                    let is_safe = dest_url.starts_with("https://");
                    link_ends.push(is_safe.then_some(Event::End(TagEnd::Link)));
                    return is_safe.then_some(event);
                }
            },
            Event::End(TagEnd::Link) => return link_ends.pop().flatten(),
            other => other,
        })
    });
    let mut html = String::new();
    html::push_html(&mut html, events);
    Prose { markdown: markdown.trim().into(), html }
}

/// `text` as Markdown that shows it as it is.
pub fn literal(text: &str) -> String {
    let escape = |it: char| "\\`*_[]<>#|&".contains(it).then_some('\\').into_iter().chain([it]);
    text.chars().flat_map(escape).collect()
}
