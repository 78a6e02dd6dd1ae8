//! What is wrong with a pipeline, and where.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::path::printable;

/// A value with its place in the pipeline file. One from the command line has an empty place.
#[derive(Clone, Debug, Default)]
pub struct At<T> {
    pub value: T,
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct Problem {
    message: String,
    span: Range<usize>,
}

impl<T> At<T> {
    /// A problem with this value.
    pub fn problem(&self, message: impl ToString) -> Problem {
        Problem::new(self.span.clone(), message)
    }
}

impl<T> From<T> for At<T> {
    fn from(value: T) -> Self {
        Self { value, span: 0..0 }
    }
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl ToString) -> Self {
        Self { message: message.to_string(), span }
    }

    /// The message, with the line of `text` that it is about.
    pub fn render(&self, file: &str, text: &str) -> String {
        let message = printable(&self.message);
        if self.span.end == 0 {
            return message.into();
        }
        let snippet = Snippet::source(text).path(file);
        let snippet = snippet.annotation(AnnotationKind::Primary.span(self.span.clone()));
        Renderer::plain().render(&[Level::ERROR.no_name().primary_title(message).element(snippet)])
    }
}

/// Advice for someone who typed `wrong`: the nearest of `names`, and if none is near, all of them.
pub fn nearest<S: AsRef<str>>(wrong: &str, names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<S> = names.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &name.to_lowercase());
    let scored = names.iter().rev().map(|name| (likeness(name.as_ref()), name.as_ref()));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => "there are none".into(),
        Some((likeness, name)) if likeness > 0.75 => format!("did you mean `{name}`?"),
        Some(_) => {
            let quoted: Vec<_> = names.iter().map(|name| format!("`{}`", name.as_ref())).collect();
            format!("choose from {}", quoted.join(", "))
        }
    }
}
