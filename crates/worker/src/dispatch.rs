//! Routes each request to the engine or to an analysis.

use dryload_analysis::{self as analysis, export};
use dryload_engine::diagnostics::build_job_report;
use dryload_engine::import::import_files;
use dryload_engine::runner::Engine;
use dryload_engine::scenario::{GRAMMAR, check_syntax};
use dryload_engine::view::RunView;
use dryload_protocol::analysis::LessonPart;
use dryload_protocol::request::{Attachment, DumpTables, Message};
use dryload_scenario::course::Lesson;
use dryload_scenario::{Result, ScenarioError};
use web_sys::File;

use crate::reply::Reply;
use crate::state::WorkerState;
use crate::{document, file_drop};

pub async fn handle_message(state: &mut WorkerState, message: Message, handles: Vec<File>) -> Reply {
    match message {
        Message::RunScenario(request) => Reply::new(&request, state.run_scenario(&request, &handles).await),
        Message::ReadFiles(request) => {
            let (file_drop, files) = file_drop::read_files(&request, handles).await;
            Reply { attachment: js_sys::Array::from_iter(files).into(), ..Reply::new(&request, file_drop) }
        }
        Message::ChangeJob(request) => Reply::new(&request, to_message(file_drop::change_job(&request, &handles))),
        Message::ValidateParts(request) => {
            let attachment = state.helper.validate_parts(&request, &handles).into();
            Reply { attachment, ..Reply::new(&request, ()) }
        }
        other => handle_synchronously(state, other).unwrap_or_default(),
    }
}

/// Returns `None` if `message` needs a run and there is none.
fn handle_synchronously(state: &mut WorkerState, message: Message) -> Option<Reply> {
    let engine = &mut state.engine;
    let run = state.full_run.as_ref();
    let view = run.map(|run| RunView { full_run: run, cursor_run: state.cursor_run.as_ref().unwrap_or(run) });
    Some(match message {
        Message::RunScenario(_) | Message::ReadFiles(_) | Message::ChangeJob(_) | Message::ValidateParts(_) => {
            unreachable!("`handle_message` handles the requests that read files")
        }
        Message::GetLog(request) => Reply::new(&request, view?.get_log_window(request.window.clone())),
        Message::GetLedger(request) => {
            Reply::new(&request, view?.get_ledger_window(request.source, &request.filter, request.window.clone()))
        }
        Message::GetTable(request) => {
            Reply::from_option(&request, view?.get_table_window(&request.name, request.window.clone()))
        }
        Message::GetRecordGrid(request) => {
            Reply::new(&request, view?.build_record_grid(request.load, request.window.clone()))
        }
        Message::GetOverview(request) => Reply::from_option(
            &request,
            view?.build_overview(request.load, request.positions.clone(), request.bucket_count),
        ),
        Message::GetQueue(request) => {
            Reply::from_option(&request, view?.build_queue_chart(request.load, request.bucket_count))
        }
        Message::GetLocks(request) => {
            Reply::from_option(&request, view?.build_lock_chart(request.step, request.bucket_count))
        }
        Message::GetDiagram(request) => Reply::from_option(&request, view?.build_diagram(request.step)),
        Message::GetRecord(request) => Reply::from_option(&request, view?.build_record_view(request.record)),
        Message::GetSourceText(request) => {
            Reply::from_option(&request, view?.format_source_text(request.source, request.record_count))
        }
        Message::GetRejectGroups(request) => Reply::new(&request, view?.group_rejected_records(request.source)),
        Message::GetProblems(request) => Reply::new(&request, run?.list_problems()),
        Message::GetJobReport(request) => Reply::new(&request, build_job_report(run?)),
        Message::GetStatementMarks(request) => {
            Reply::new(&request, view?.list_statement_marks(request.step, request.file.as_deref()))
        }
        Message::LocateEvent(request) => Reply::from_option(&request, run?.locate_event(request.event)),
        Message::GetRecordExcerpt(request) => {
            Reply::from_option(&request, dryload_engine::diagnostics::find_record_excerpt(run?, request.record))
        }
        Message::GetReport(request) => {
            Reply::from_option(&request, serde_json::to_string(&run?.build_report(true)).ok())
        }
        Message::GetAdvice(request) => Reply::from_option(&request, analysis::suggest_fix(engine, run?)),
        Message::GetNextSteps(request) => Reply::new(&request, analysis::list_next_steps(engine, run?)),
        Message::GetOperatorChoices(request) => Reply::new(&request, analysis::list_recovery_offers(engine, run?)),
        Message::CheckFiles(request) => Reply::new(&request, state.file_checker.check_and_replay_fixes(engine, run?)),
        Message::GetScript(request) => {
            Reply::from_option(&request, analysis::build_checked_script(engine, run?, request.step))
        }
        Message::GetCrashScope(request) => Reply::from_option(&request, analysis::find_crash_scope(run?, request.step)),
        Message::GetAxes(request) => Reply::new(&request, analysis::list_axis_choices(run?, request.step)),
        Message::GetCosts(request) => Reply::new(&request, analysis::compute_costs(run?)),
        Message::AdvanceAnalysis(request) => {
            Reply::new(&request, to_message(state.analysis_runner.advance(engine, run?, &request.analysis)))
        }
        Message::AdvanceSweepShare(request) => {
            Reply::new(&request, state.analysis_runner.advance_share(engine, run?, &request))
        }
        Message::AddSweepCells(request) => {
            state.analysis_runner.add_cells(&request);
            Reply::new(&request, ())
        }
        Message::GetVariantEdits(request) => {
            Reply::from_option(&request, state.analysis_runner.get_variant_edits(run?, request.index))
        }
        Message::CompareRuns(request) => {
            Reply::new(&request, to_message(state.pinned_run.compare_with(engine, run?, &request)))
        }
        Message::ListMigrationTargets(request) => Reply::new(&request, analysis::list_migration_targets(run?)),
        Message::CompareWithDatabase(request) => {
            Reply::new(&request, to_message(analysis::compare_with_database(engine, run?, &request.database)))
        }
        Message::EvaluateLesson(request) => {
            let run = run?;
            let status = with_lesson(&request.text, |lesson| {
                analysis::evaluate_lesson(lesson, engine.get_or_create_fork(), run)
            });
            Reply::from_option(&request, status.ok().map(|status| (request.text.clone(), status)))
        }
        Message::ConvertSourceToText(request) => {
            Reply::from_option(&request, run?.convert_source_to_text(request.source, request.record_count))
        }
        Message::ShareRun(request) => Reply::new(
            &request,
            (request.redaction, to_message(analysis::redact_scenario(engine, run?, request.redaction))),
        ),
        Message::ExportFile(request) => {
            let run = run?;
            Reply::from_writer(&request, |output| export::write_file(request.export, run, output))
        }
        Message::ExportCleanedFile(request) => {
            Reply::from_file(&request, to_message(export::write_file_with_cleaning(engine, run?, &request.source)))
        }
        Message::ExportTicket(request) => Reply::from_file(
            &request,
            to_message(export::build_markdown_summary(engine, run?, &request.base)).map(String::into_bytes),
        ),
        Message::BuildFixes(request) => Reply::with_file(&request, to_message(export::build_fixes(engine, run?))),
        Message::PlanConfirmation(request) => Reply::with_file(&request, analysis::plan_confirmation(engine, run?)),
        Message::ExportSweep(request) => Reply::from_file(&request, Ok(state.analysis_runner.format_sweep_csv())),
        Message::DumpTables(request) => dump_tables(view?, &request),
        Message::CheckSyntax(request) => {
            Reply::new(&request, request.code.iter().map(|(key, code)| GRAMMAR.is_valid_code(key, code)).collect())
        }
        Message::CheckDocument(request) => {
            Reply::new(&request, check_syntax(&request.text).map_err(|error| error.to_string()))
        }
        Message::ChangeLoader(request) => Reply::new(&request, document::change_loader(&request)),
        Message::ConvertSourceToGenerated(request) => {
            Reply::new(&request, document::convert_source_to_generated(&request))
        }
        Message::SwitchDestination(request) => Reply::new(&request, document::switch_destination(&request)),
        Message::RetargetLoads(request) => Reply::new(&request, document::follow_setup(&request)),
        Message::TranslateSetup(request) => Reply::from_option(&request, document::translate_setup(&request.text)),
        Message::ProposeTable(request) => {
            Reply::new(&request, to_message(analysis::build_proposal_edits(engine, &request.text, &request.source)))
        }
        Message::ImportFiles(request) => {
            Reply::new(&request, import_files(&request.text, &request.files, &request.context))
        }
        Message::ShareText(request) => Reply::new(
            &request,
            to_message(analysis::replace_records_with_file_names(&request.text, request.redaction)),
        ),
        Message::DescribeLink(request) => Reply::new(&request, document::describe_link(&request)),
        Message::CheckLesson(request) => {
            let problems = with_lesson(&request.text, |lesson| {
                Ok(to_message(analysis::locate_lesson_problems(lesson, &mut Engine::default())))
            });
            Reply::new(&request, problems.flatten().unwrap_or_else(|message| vec![(LessonPart::Change, message)]))
        }
        Message::GetHandouts(request) => {
            let build_handout =
                |text: &String| with_lesson(text, |lesson| analysis::build_handout(lesson, &mut Engine::default()));
            Reply::new(&request, request.texts.iter().map(build_handout).collect())
        }
        Message::GetRules(request) => Reply::new(&request, analysis::group_rules_by_topic()),
        Message::GetMatrix(request) => Reply::new(&request, analysis::build_failure_matrix()),
    })
}

fn to_message<T>(result: Result<T>) -> Result<T, String> {
    result.map_err(|error| error.message)
}

/// Reads the lesson file `text` and calls `operation` on it. The error includes its position in `text`.
fn with_lesson<T>(text: &str, operation: impl FnOnce(&Lesson) -> Result<T>) -> Result<T, String> {
    let lesson =
        Lesson::parse(GRAMMAR, text).and_then(|lesson| lesson.ok_or_else(|| ScenarioError::new("This is no lesson.")));
    lesson.and_then(|lesson| operation(&lesson)).map_err(|error| error.to_string())
}

fn dump_tables(view: RunView<'_>, request: &DumpTables) -> Reply {
    let mut loaded = request.loaded.clone();
    let mut lines = Vec::new();
    for table in export::list_table_dumps(view) {
        let mut column_indexes = table.find_referenced_columns(request.sql.as_deref());
        let loaded_indexes = loaded.extract_if(.., |(name, _)| *name == table.name).next().unwrap_or_default().1;
        if column_indexes.iter().all(|index| loaded_indexes.contains(index)) {
            column_indexes = loaded_indexes;
        } else {
            // A table is loaded at most twice, the second time with all its columns.
            if !loaded_indexes.is_empty() {
                column_indexes = table.find_referenced_columns(None);
            }
            table.write(&column_indexes, &mut lines);
        }
        loaded.extend((!column_indexes.is_empty()).then_some((table.name, column_indexes)));
    }
    Reply::new(request, (loaded, Attachment {})).with_attachment(&lines)
}
