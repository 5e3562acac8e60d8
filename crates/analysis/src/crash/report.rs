//! Summarizes the points that a crash test has tested so far.

use dryload_protocol::analysis::CrashReport;
use dryload_protocol::view::Verdict;
use dryload_scenario::text::{format_count, format_thousands, join_list};
use dryload_scenario::{Edit, Fix, RunMetrics};

use crate::compute_metrics;

use super::points::Timing;
use super::{CrashTest, Interruption, Recovery, RowDiff};

impl CrashTest {
    /// Returns the difference from the baseline at each point, or `None` if its class has no result.
    pub fn iter_diffs(&self) -> impl Iterator<Item = Option<RowDiff>> {
        self.points.iter().map(|point| self.diffs[point.representative as usize])
    }

    /// Groups the points into at most `bucket_count` buckets, and returns the index and the difference of the worst
    /// point in each.
    pub fn bucket_results(&self, bucket_count: usize) -> Vec<Option<(u32, RowDiff)>> {
        let differences: Vec<(u32, Option<RowDiff>)> = (0..).zip(self.iter_diffs()).collect();
        let find_worst = |bucket: &[(u32, Option<RowDiff>)]| {
            bucket
                .iter()
                .filter_map(|(point, difference)| Some((*point, (*difference)?)))
                .max_by_key(|(_, difference)| difference.row_count())
        };
        differences.chunks(differences.len().div_ceil(bucket_count).max(1)).map(find_worst).collect()
    }

    /// Returns the edits that turn the user's scenario into the replay of a point. `None` if that point is untested.
    pub fn get_point_edits(&self, point_index: usize) -> Option<Fix> {
        let point = *self.points.get(point_index)?;
        let class_index = point.representative as usize;
        self.diffs[class_index]?;
        let recovery_steps = self.recovery_steps.get(&class_index).cloned().unwrap_or_else(|| {
            // A resume is derived only if its class starts the step or follows an accepted batch.
            let first_point = self.points[class_index];
            let accepted_record = (first_point.timing == Timing::AfterRequest).then_some(first_point.record);
            self.replayer.spec.build_recovery_steps(accepted_record)
        });
        let edits: Vec<Edit> =
            [self.isolation_edits.clone(), self.replayer.build_point_edits(point, &recovery_steps)].concat();
        Some(Fix { label: self.describe_point(point_index), edits })
    }

    fn describe_point(&self, point: usize) -> String {
        let point = self.points[point];
        match point.timing {
            Timing::InFlight => format!("at record {}", format_thousands(point.record)),
            Timing::AfterRequest => format!("after record {}", format_thousands(point.record)),
            Timing::AfterApply => format!("after {} applied", format_count(point.record, "row")),
            Timing::AtEnd => "at the end of the step".into(),
        }
    }

    pub fn build_report(&self) -> CrashReport {
        let iter_tested = || self.iter_diffs().flatten();
        let find_max = |get_count: fn(RowDiff) -> u32| iter_tested().map(get_count).max().unwrap_or(0);
        let points = self.points.len() as u32;
        let tested = iter_tested().count() as u32;
        let unsafe_points = iter_tested().filter(|difference| difference.row_count() > 0).count() as u32;
        let build_sort_key =
            |(point, difference): (usize, Option<RowDiff>)| Some((difference?.row_count(), std::cmp::Reverse(point)));
        let worst = self
            .iter_diffs()
            .enumerate()
            .filter_map(build_sort_key)
            .max()
            .filter(|(rows, _)| *rows > 0)
            .map(|(_, point)| point.0);
        let mut report = CrashReport {
            safe: if unsafe_points > 0 {
                Some(false)
            } else {
                (tested == points && self.unchecked.is_none()).then_some(true)
            },
            max_missing: find_max(|difference| difference.missing_count),
            max_extra_copies: find_max(|difference| difference.extra_copy_count),
            max_other_rows: find_max(|difference| difference.other_row_count),
            points,
            tested,
            unsafe_points,
            verdict: String::new(),
            warning: None,
            worst_point: worst.map(|point| point as u32 + 1),
        };
        report.verdict = self.format_verdict(&report, worst);
        if let Some(item) = &self.unchecked {
            report.verdict += &format!(" This is inconclusive. {}", item.format_with_location());
        }
        report.warning = self.changed_batch_result.filter(|(_, missing)| *missing > report.max_missing).map(
            |(batch_size, missing)| {
                format!(
                    "Do not change the pack for the rerun: at pack {}, it would leave {} missing.",
                    format_thousands(batch_size),
                    format_count(missing, "row")
                )
            },
        );
        report
    }

    fn format_verdict(&self, report: &CrashReport, worst: Option<usize>) -> String {
        let cause = Interruption::ALL[self.replayer.spec.interruption as usize].2.to_lowercase();
        let mut recovery = Recovery::ALL[self.replayer.spec.recovery as usize].2.to_lowercase();
        if self.replayer.spec.interruption != Interruption::Kill {
            recovery += " where the exit code calls for it";
        }
        let baseline = self.describe_baseline();
        let failure = (self.replayer.baseline.get_verdict() == Verdict::Fail).then_some("fails");
        let baseline_clause =
            baseline.as_deref().or(failure).map_or_default(|baseline| format!(", which still {baseline}"));
        let points = format_count(report.points, "point");
        let tested = format_thousands(report.tested);
        let Some(worst) = worst else {
            return match report.safe {
                _ if report.points == 0 => "The step sends no request, so there is no point to interrupt it at.".into(),
                Some(_) => format!(
                    "Safe at {}{points}: after {cause}, {recovery} ends as an uninterrupted run would{baseline_clause}.",
                    if report.points > 1 { "all " } else { "its " }
                ),
                None if report.tested == report.points => format!(
                    "No difference at {}{points}: after {cause}, {recovery} ends as an uninterrupted run would{baseline_clause}.",
                    if report.points > 1 { "any of " } else { "its " }
                ),
                None => format!(
                    "No unsafe point in {tested} of {points}: after {cause} at those, {recovery} ends as an uninterrupted run would{baseline_clause}."
                ),
            };
        };
        let effects = [
            (report.max_missing, format!("{} missing", format_count(report.max_missing, "row"))),
            (report.max_extra_copies, format_count(report.max_extra_copies, "extra copy")),
            (
                report.max_other_rows,
                format!("{} that an uninterrupted run does not store", format_count(report.max_other_rows, "row")),
            ),
        ];
        let effects =
            join_list(effects.into_iter().filter(|(rows, _)| *rows > 0).map(|(_, text)| format!("up to {text}")), "or");
        let tested_points =
            if report.tested == report.points { points } else { format!("{tested} tested of {points}") };
        format!(
            "Unsafe at {} of {tested_points}: after {cause}, {recovery} leaves {effects}. The worst is {}.{}",
            format_thousands(report.unsafe_points),
            self.describe_point(worst),
            baseline.map_or_default(|baseline| format!(" That is on top of an uninterrupted run, which {baseline}."))
        )
    }

    /// Describes the records that the baseline itself loses or duplicates, since the counts of an opened point include
    /// them.
    fn describe_baseline(&self) -> Option<String> {
        let baseline = &self.replayer.baseline;
        let RunMetrics { lost, extra_copies, .. } = compute_metrics(baseline);
        // The metric includes the records that the job leaves out on purpose.
        let rejected_count = dryload_engine::view::count_all_outcomes(baseline).bad;
        let lost = u64::from(lost).min(baseline.count_missing_records().saturating_sub(rejected_count.into()));
        let missing = (lost > 0).then(|| format!("lacks {}", format_count(lost, "good record")));
        let duplicated = (extra_copies > 0).then(|| format!("has {}", format_count(extra_copies, "extra copy")));
        Some(join_list(missing.into_iter().chain(duplicated), "and")).filter(|text| !text.is_empty())
    }
}
