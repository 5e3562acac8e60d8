//! The numbers that a lesson can ask about.

use crate::METRICS;

const LESSON_ONLY_MEASURES: [(&str, &str); 4] = [
    ("rows", "Rows in the loaded tables"),
    ("accepted", "Records accepted"),
    ("exit_code", "Exit code"),
    ("altered", "Records stored altered"),
];

/// Returns the name and the title of each measure.
pub fn list_measures() -> impl Iterator<Item = (&'static str, &'static str)> {
    METRICS.iter().map(|metric| (metric.name, metric.title)).chain(LESSON_ONLY_MEASURES)
}

/// Returns an empty string if there is no measure `name`.
pub fn get_measure_title(name: &str) -> &'static str {
    list_measures().find(|(candidate, _)| *candidate == name).map_or("", |(_, title)| title)
}
