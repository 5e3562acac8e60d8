//! The messages for the records of a [`RowStatement`](crate::source::RowStatement).

use std::ops::ControlFlow;

use super::{BatchRequest, FailureCause, Load, LoadPosition, RecordResultKind, Reply, Trace};
use crate::catalog::{DatabaseError, Violation, ViolationContext, Warning};
use crate::dialect::Dialect;
use crate::prepare::ValidationResult;
use crate::source::{RowAssignment, RowWarning};
use crate::types::ViolationKind;

impl Load {
    /// The load must be of a row statement.
    pub(crate) fn get_row_assignment(&self) -> &RowAssignment {
        self.prepared.binding.row_assignment.as_deref().expect("the load is of a row statement")
    }

    /// Until a row is written, a statement can fail without a trace even on a table without transactions.
    pub(crate) fn is_first_row_strict(&self) -> bool {
        !self.get_row_assignment().is_ignoring()
            && self.prepared.binding.sql_mode.write_settings().is_strict(false, true)
    }

    /// Whether the message for `violation` has LOAD DATA's own wording.
    pub(super) fn is_load_violation(&self, violation: Violation) -> bool {
        self.prepared.binding.row_assignment.as_deref().is_some_and(|assignment| {
            let is_assigned =
                violation.kind == ViolationKind::NotNull && assignment.has_assignment(violation.subject_index());
            assignment.is_load && !is_assigned
        })
    }

    /// Returns the error for the record at `position`, which is row `row_number` of its statement.
    pub(crate) fn build_row_error(
        &self,
        dialect: Dialect,
        position: LoadPosition,
        violation: Violation,
        row_number: u32,
    ) -> DatabaseError {
        let index = self.get_index(position);
        let mut context = self.prepared.build_violation_context(index, violation);
        if violation.kind.is_parse_error() {
            let (_, report) = self.prepared.build_row(index, !self.get_row_assignment().is_ignoring());
            if let Some(warning) = report.evaluation_error {
                return DatabaseError::new(warning.code, warning.text);
            }
            context.field = report.rejected_text.unwrap_or(context.field);
        }
        let context = ViolationContext { row_number, is_load: self.is_load_violation(violation), ..context };
        dialect.format_violation(violation, self.definition(), &context)
    }

    fn format_warning(&self, dialect: Dialect, warning: RowWarning, row_number: u32) -> Warning {
        let table = self.definition();
        let context = ViolationContext {
            row_number,
            expected_field_count: self.prepared.binding.field_count,
            ..Default::default()
        };
        match warning {
            RowWarning::Conversion { column_index, condition, text } => {
                let is_load = self.get_row_assignment().is_load;
                dialect.format_condition(
                    condition,
                    table,
                    column_index,
                    &ViolationContext { field: text, is_load, ..context },
                )
            }
            RowWarning::Violation { violation, is_load } => Warning::from_error(dialect.format_violation(
                violation,
                table,
                &ViolationContext { is_load, ..context },
            )),
            RowWarning::Evaluation(warning) => warning,
        }
    }
}

impl Trace {
    /// Passes each warning of `request` to `visit`, in order and with its record, until that breaks. The second argument
    /// formats the message. A request that failed has the warnings up to its error.
    pub(crate) fn visit_warnings(
        &self,
        request: &BatchRequest,
        mut visit: impl FnMut(LoadPosition, &dyn Fn() -> Warning) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let load = self.get_load(request.load);
        let prepared = &load.prepared;
        let is_load = load.get_row_assignment().is_load;
        let end = match request.reply {
            Reply::Failed(failure) if let FailureCause::Record { position, .. } = self.get_failure(failure).cause => {
                position + 1
            }
            Reply::Done { .. } => request.end,
            Reply::Failed(_) | Reply::Refused(_) => request.start,
        };
        let results = match request.reply {
            Reply::Done { .. } => self.get_record_results(request),
            _ => {
                &load.results_before_errors
                    [load.results_before_errors.partition_point(|result| result.position < request.start)..]
            }
        };
        let mut results = results.iter().peekable();
        let mut row_number = 1;
        let mut reported_violations = Vec::new();
        let mut null_columns = Vec::new();
        for position in request.start.up_to(end) {
            let index = load.get_index(position);
            let is_failed = position + 1 == end && !matches!(request.reply, Reply::Done { .. });
            let skip_cause = match results.next_if(|result| result.position == position).map(|result| result.kind) {
                Some(RecordResultKind::Rejected(violation)) => Some(violation),
                _ => None,
            };
            let is_strict =
                prepared.binding.is_strict() || is_failed && position == request.start && load.is_first_row_strict();
            let has_report = prepared.validation_result(index) != ValidationResult::Valid;
            let mut report = if has_report { prepared.build_row(index, is_strict).1 } else { Default::default() };
            // The server remembers a NULL until its column has a field again, and so reports it for a short record too.
            null_columns.retain(|column_index| report.fieldless_columns.contains(column_index));
            report.warnings.extend(null_columns.iter().map(|&column_index| RowWarning::Violation {
                violation: Violation::new(ViolationKind::NotNull, column_index),
                is_load,
            }));
            null_columns.splice(0..0, report.null_columns);
            for warning in report.warnings {
                // An INSERT reports these once for each column. If it has one row, a NULL is the error instead.
                if let RowWarning::Violation { violation, is_load: false } = warning
                    && matches!(violation.kind, ViolationKind::MissingValue | ViolationKind::NotNull)
                {
                    let is_error = is_failed
                        && !is_load
                        && !load.get_row_assignment().is_ignoring()
                        && request.positions().len() == 1
                        && violation.kind == ViolationKind::NotNull;
                    if is_error {
                        break;
                    } else if reported_violations.contains(&violation) {
                        continue;
                    }
                    reported_violations.extend((!is_load).then_some(violation));
                }
                visit(position, &|| load.format_warning(self.dialect, warning.clone(), row_number))?;
            }
            if let Some(violation) = skip_cause {
                visit(position, &|| {
                    Warning::from_error(load.build_row_error(self.dialect, position, violation, row_number))
                })?;
            }
            let is_counted = skip_cause.is_none_or(Violation::is_counted_when_skipped);
            if report.has_extra_fields && is_counted && !is_failed {
                let violation = Violation::new(ViolationKind::FieldCount, prepared.binding.field_count + 1);
                let warning = RowWarning::Violation { violation, is_load };
                visit(position, &|| load.format_warning(self.dialect, warning.clone(), row_number))?;
            }
            row_number += u32::from(is_counted);
        }
        // After a line with extra fields, the server converts the next one before it notices its own error.
        if let Reply::Failed(failure) = request.reply
            && let FailureCause::Record { violation, .. } = self.get_failure(failure).cause
            && is_load
            && violation.kind == ViolationKind::FieldCount
            && violation.subject_index() > prepared.binding.field_count
            && end < request.end
        {
            let warnings = prepared.build_row(load.get_index(end), true).1.warnings;
            for warning in warnings.into_iter().filter(|warning| matches!(warning, RowWarning::Conversion { .. })) {
                visit(end, &|| load.format_warning(self.dialect, warning.clone(), row_number))?;
            }
        }
        ControlFlow::Continue(())
    }
}
