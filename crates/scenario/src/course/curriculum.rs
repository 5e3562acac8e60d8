//! The built-in courses, each an ordered selection from the built-in lessons.

use super::BUILT_IN;

#[derive(Debug, PartialEq)]
pub struct Curriculum {
    /// Identifies it in links.
    pub key: &'static str,
    /// The stack that it is for.
    pub label: &'static str,
    pub title: &'static str,
    lesson_names: &'static [&'static str],
}

/// The first is the general course.
pub static CURRICULA: &[Curriculum] = &[
    Curriculum {
        key: "general",
        label: "General",
        title: "Where did my rows go?",
        lesson_names: &[
            "pack",
            "position",
            "few-requests",
            "failure-in-bt",
            "one-bad-record",
            "cut-text",
            "rerun",
            "rerun-with-a-key",
            "lost-reply",
            "finish-the-load",
            "message-file",
            "commits-and-locks",
            "green-bulk-load",
            "in-apply",
            "ddl-commits",
            "no-retry-in-a-block",
            "ride-out-the-fault",
            "aborted-block",
            "copy-ignore",
            "chunk-scan",
            "incident-fares",
        ],
    },
    Curriculum {
        key: "teradata",
        label: "Teradata",
        title: "Where did my rows go? Teradata",
        lesson_names: &[
            "pack",
            "position",
            "few-requests",
            "failure-in-bt",
            "one-bad-record",
            "cut-text",
            "rerun-with-a-key",
            "finish-the-load",
            "green-bulk-load",
            "in-apply",
            "volatile-table",
            "incident-fares",
        ],
    },
    Curriculum {
        key: "postgresql",
        label: "PostgreSQL",
        title: "Where did my rows go? PostgreSQL",
        lesson_names: &[
            "blank-last-line",
            "empty-or-null",
            "stray-quote",
            "swapped-columns",
            "byte-order-mark",
            "past-the-bad-values",
            "copy-ignore",
            "aborted-block",
            "fail-loudly",
            "staging-join",
            "upsert-with-a-repeat",
            "incident-invoices",
        ],
    },
    Curriculum {
        key: "mysql",
        label: "MySQL",
        title: "Where did my rows go? MySQL",
        lesson_names: &[
            "local-zeros",
            "row-of-zeros",
            "wrong-line-ends",
            "backslash",
            "same-key",
            "skip-the-repeats",
            "replace-deletes",
            "dump-settings",
            "myisam",
            "autocommit-off",
            "reload-or-keep",
            "incident-customers",
        ],
    },
];

impl Curriculum {
    pub fn find_by_key(key: &str) -> Option<&'static Self> {
        CURRICULA.iter().find(|curriculum| curriculum.key == key)
    }

    /// Returns the indexes of its lessons in [`BUILT_IN`], in the order in which they are taught.
    pub fn list_lesson_indexes(&self) -> Vec<usize> {
        let find_index = |name: &&str| BUILT_IN.iter().position(|(other, _)| other == name);
        self.lesson_names.iter().map(|name| find_index(name).expect("a course lists built-in lessons")).collect()
    }
}
