//! When the coordinator retries a statement, and how long it waits.

use super::rules;
use super::settings::{ExceptionHandler, Gsql, Method};
use crate::dialect::gaussdb::RETRIED_ERRORS;
use crate::rules::Rule;
use crate::text::format_count;
use crate::trace::{FailureCause, Node, Trace};

/// The wait before the first retry. The wait before retry number n is n times as long.
pub(super) const BACKOFF_STEP_MS: u64 = 10_000;

/// A reason why a statement is not retried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Restriction {
    Disabled,
    CoordinatorFault,
    ScalingOut,
    TransactionBlock,
    Copy,
    Caught,
    Unsupported(&'static str),
    CodeNotListed,
}

impl Restriction {
    pub fn get_rule(self) -> &'static Rule {
        match self {
            Self::Disabled => &rules::GAUSSDB_RETRY_LIMIT,
            Self::CoordinatorFault | Self::ScalingOut => &rules::GAUSSDB_CLUSTER,
            Self::TransactionBlock => &rules::GAUSSDB_BLOCK,
            Self::Copy => &rules::GAUSSDB_COPY,
            Self::Caught => &rules::GAUSSDB_EXCEPTION,
            Self::Unsupported(_) => &rules::GAUSSDB_ROUTINES,
            Self::CodeNotListed => &rules::GAUSSDB_CODES,
        }
    }
}

impl Gsql {
    /// Whether the routine's EXCEPTION clause catches an error with `cause`.
    pub(super) fn catches(&self, cause: FailureCause) -> bool {
        match (self.exception, cause) {
            _ if !self.method.is_routine() => false,
            (_, FailureCause::Transient { node: Node::Cn, .. }) | (ExceptionHandler::None, _) => false,
            (_, FailureCause::Record { .. }) => true,
            (handler, FailureCause::Transient { .. } | FailureCause::Deadlock | FailureCause::DatabaseFull) => {
                handler == ExceptionHandler::AllErrors
            }
            _ => false,
        }
    }

    /// Returns the first restriction that applies to an error with SQLSTATE `code`. `None` means that it is retried.
    pub(super) fn find_restriction(&self, cause: FailureCause, code: &str) -> Option<Restriction> {
        let is_listed = match &self.retry_ecode_list {
            Some(codes) => codes.iter().any(|listed_code| listed_code.eq_ignore_ascii_case(code)),
            None => RETRIED_ERRORS.iter().any(|(listed_code, _)| *listed_code == code),
        };
        let is_routine = self.method.is_routine();
        let restrictions = [
            (self.catches(cause), Restriction::Caught),
            (self.max_query_retry_times == 0, Restriction::Disabled),
            (!is_listed, Restriction::CodeNotListed),
            (matches!(cause, FailureCause::Transient { node: Node::Cn, .. }), Restriction::CoordinatorFault),
            (self.scaling_out, Restriction::ScalingOut),
            (self.uses_transaction_blocks(), Restriction::TransactionBlock),
            (self.method.is_copy(), Restriction::Copy),
            (is_routine && self.package_globals, Restriction::Unsupported("a package's global variables")),
            (is_routine && self.dbms_job, Restriction::Unsupported("DBMS_JOB")),
            (is_routine && self.utl_file, Restriction::Unsupported("UTL_FILE")),
        ];
        restrictions.into_iter().find_map(|(applies, restriction)| applies.then_some(restriction))
    }

    pub(super) fn explain_no_retry(&self, cause: FailureCause, trace: &Trace) -> String {
        let code = trace.get_error_code(cause);
        let reason = match self.find_restriction(cause, &code) {
            None => {
                return format!(
                    "The cluster did not recover within {}.",
                    format_count(self.max_query_retry_times, "retry")
                );
            }
            Some(Restriction::Disabled) => "max_query_retry_times is 0".into(),
            Some(Restriction::CoordinatorFault) => "the fault is in the coordinator itself".into(),
            Some(Restriction::ScalingOut) => "the cluster is scaling out".into(),
            Some(Restriction::TransactionBlock) => "the statement is in a transaction block".into(),
            Some(Restriction::Copy) if self.method == Method::MetaCopy => "the statement is a \\copy".into(),
            Some(Restriction::Copy) if self.method == Method::CopyManager => {
                "the statement came through CopyManager".into()
            }
            Some(Restriction::Copy) => "the statement is a COPY FROM STDIN".into(),
            Some(Restriction::Caught) => "the EXCEPTION clause caught the error".into(),
            Some(Restriction::Unsupported(feature)) => format!("the routine uses {feature}"),
            Some(Restriction::CodeNotListed) => format!("{code} is not in retry_ecode_list"),
        };
        format!("There was no retry, because {reason}.")
    }
}
