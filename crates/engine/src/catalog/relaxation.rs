//! The rules that may be left out of `setup` and `[existing]`, so that a scenario which violates them still opens.

use std::cell::RefCell;

use super::{SequenceRule, SqlMode};
use crate::sql::{SequenceSource, SequenceStatement, Statement, StatementKind};

/// One rule that is not applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relaxation {
    /// Columns and casts of the type with this `ExtendedType::get_family_name` keep any text.
    TextType(&'static str),
    ByteLengths,
    OracleSemantics,
    IntegerWidth,
    IdentityNotNull,
    SequenceBounds,
    IndexExpressions,
    AmbiguousNames,
}

/// A base mode, the relaxations applied to it, and the result.
type RelaxedMode = (SqlMode, Vec<Relaxation>, SqlMode);

thread_local! {
    /// A mode is a static reference, so each one is derived only once.
    static RELAXED_MODES: RefCell<Vec<RelaxedMode>> = const { RefCell::new(Vec::new()) };
}

impl Relaxation {
    pub fn list_all() -> Vec<Self> {
        let types = ["UUID", "JSON", "JSONB", "BYTEA", "INET", "CIDR", "TIMETZ", "INTERVAL", "an array"];
        let others = [
            Self::ByteLengths,
            Self::OracleSemantics,
            Self::IntegerWidth,
            Self::IdentityNotNull,
            Self::SequenceBounds,
            Self::IndexExpressions,
            Self::AmbiguousNames,
        ];
        types.into_iter().map(Self::TextType).chain(others).collect()
    }

    /// Returns a clause that states what is done instead of the rule.
    pub fn describe(self) -> String {
        let clause = match self {
            Self::TextType(name) => return format!("{name} is stored as text"),
            Self::ByteLengths => "lengths count characters",
            Self::OracleSemantics => "an empty string is not NULL and a DATE has no time",
            Self::IntegerWidth => "integer arithmetic has 64 bits",
            Self::IdentityNotNull => "an identity column accepts NULL",
            Self::SequenceBounds => "MINVALUE, MAXVALUE and setval are ignored",
            Self::IndexExpressions => "the expressions of non-unique indexes are not evaluated",
            Self::AmbiguousNames => "an ambiguous table name takes its first match",
        };
        clause.into()
    }

    /// Removes the parts of `statement` that state this rule.
    pub fn apply_to_statement(self, statement: &mut Statement) {
        match (self, &mut statement.kind) {
            (Self::IndexExpressions, StatementKind::CreateIndex(statement)) => {
                statement.index.take_if(|index| !index.is_unique && index.can_fail());
            }
            (Self::SequenceBounds, StatementKind::CreateTable(table)) => {
                for identity in table.columns.iter_mut().flat_map(|column| &mut column.identity) {
                    if let SequenceSource::Identity(options) = &mut identity.source {
                        (options.min, options.max) = (None, None);
                    }
                }
            }
            (Self::SequenceBounds, StatementKind::Sequence(sequence)) => match &mut **sequence {
                SequenceStatement::Create { options, .. } | SequenceStatement::Alter { options, .. } => {
                    (options.min, options.max) = (None, None);
                }
                SequenceStatement::SetValue(_) => statement.kind = StatementKind::Unchecked,
                SequenceStatement::Drop { .. } => {}
            },
            _ => {}
        }
    }
}

impl SqlMode {
    /// Returns this mode without the rules that `relaxations` name.
    pub(crate) fn relax(self, relaxations: &[Relaxation]) -> Self {
        if relaxations.is_empty() {
            return self;
        }
        RELAXED_MODES.with_borrow_mut(|modes| {
            if let Some((.., mode)) = modes.iter().find(|(base, applied, _)| *base == self && applied == relaxations) {
                return *mode;
            }
            let definition = Box::leak(Box::new(self.definition().clone()));
            let types = &mut definition.sql.types;
            let mut text_types = Vec::new();
            for relaxation in relaxations {
                match relaxation {
                    Relaxation::TextType(name) => text_types.push(*name),
                    Relaxation::ByteLengths => types.measures_text_in_bytes = false,
                    Relaxation::OracleSemantics => types.has_oracle_semantics = false,
                    Relaxation::IntegerWidth => types.extensions.checks_integer_width = false,
                    Relaxation::IdentityNotNull => definition.tables.sequences = SequenceRule::Internal,
                    Relaxation::SequenceBounds | Relaxation::IndexExpressions | Relaxation::AmbiguousNames => {}
                }
            }
            types.extensions.text_types = text_types.leak();
            modes.push_mut((self, relaxations.to_vec(), Self::new(definition))).2
        })
    }
}
