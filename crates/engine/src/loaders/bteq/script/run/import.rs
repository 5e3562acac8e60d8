//! Sends the records of an import under a USING request.

use super::Interpreter;
use crate::catalog::DatabaseError;
use crate::loaders::bteq::DIALECT;
use crate::loaders::bteq::log::{PackStatistics, format_finish_lines, format_start_line};
use crate::loaders::bteq::script::command::Repeat;
use crate::loaders::bteq::script::event::ScriptEvent;
use crate::loaders::bteq::script::record_mode::has_same_layout;
use crate::loaders::bteq::script::sessions::find_order_dependence;
use crate::loaders::bteq::script::state::ScriptState;
use crate::loaders::bteq::script::using::UsingRequest;
use crate::loaders::bteq::settings::Import;
use crate::loaders::common::teradata_client::check_carriage_returns;
use crate::loaders::common::teradata_load::find_statement_error;
use crate::session::{BatchOutcome, Interrupt, LogEvent, OpenLoad, Server};
use crate::sql::Unchecked;
use crate::trace::{LoadId, LoadPosition};

/// Returns why the file of `request` cannot be simulated, if it cannot.
fn find_unreadable_cause(request: &UsingRequest, server: &Server<'_>) -> Option<String> {
    let name = &request.spec.source;
    let is_planned = server.has_written_source(name);
    match (server.find_exported_file(name), &request.binary_layout) {
        (None, _) if is_planned => Some(format!("The .EXPORT that writes `{name}` has not run")),
        (file, Some(_)) if file.is_none() || !is_planned => {
            Some(".IMPORT DATA and INDICDATA are simulated only for a file that the job exports".into())
        }
        (Some(file), Some(declared)) => (!has_same_layout(file.binary_layout.as_ref()?, declared))
            .then(|| format!("The USING variables do not have the binary layout of `{name}`")),
        _ => None,
    }
}

/// Returns the database's error for a request that does not fit its table. Any other misfit is an error in the script.
fn find_binding_error(request: &UsingRequest, server: &Server<'_>) -> crate::Result<Option<DatabaseError>> {
    let spec = &request.spec;
    let (Some(script), Ok(table)) = (&spec.script, spec.resolve_table(server.database())) else { return Ok(None) };
    let table = server.database().table(table).definition();
    match script.bind(table, spec.mode) {
        Ok(_) => Ok(request.find_upsert_error(server.database())),
        Err(error) => Ok(Some(DIALECT.format_statement_error(&find_statement_error(script, table).ok_or(error)?))),
    }
}

impl Interpreter {
    pub(super) fn run_import(
        &mut self,
        request: &UsingRequest,
        line_number: u32,
        server: &mut Server<'_>,
    ) -> Result<(), Interrupt> {
        if let Some(error) = find_binding_error(request, server)? {
            return self.reject_request(&request.text, error, server);
        }
        if let Some(cause) = find_unreadable_cause(request, server) {
            let reason = format!("{cause}, so this USING request is skipped.");
            server.record_unchecked(Unchecked::new(reason).with_line(line_number));
            return self.skip_request(line_number, server);
        }
        let repeat = self.repeat.take();
        let Repeat { max_request_count, max_record_count, pack, buffer_bytes } =
            repeat.unwrap_or(Repeat { max_request_count: Some(1), ..Repeat::default() });
        let pack = pack.unwrap_or(self.pack);
        let request_buffer_bytes = buffer_bytes.unwrap_or(self.import.request_buffer_bytes);
        let import = Import {
            pack: pack.max(1),
            request_buffer_bytes,
            hides_record_numbers: !request.record_numbers,
            ..self.import.clone()
        };
        server.execute(LogEvent(ScriptEvent::Input(format!("{};", request.text))))?;
        let read_count = self.read_counts.get(&request.import_index).copied().unwrap_or(0);
        let Some(load) = server.execute(OpenLoad { skip_count: read_count, ..OpenLoad::new(&request.spec) })? else {
            self.record_last_statement(server);
            return Ok(());
        };
        if request.client_os.is_none() {
            check_carriage_returns(server, load);
        }
        server.get_loader_state_mut::<ScriptState>().imports.insert(load, import.clone());
        let initial_counters = server.get_step_counters().clone();
        let available_count = server.get_load(load).record_count();
        if repeat.is_some() && available_count > 0 {
            server.execute(LogEvent(ScriptEvent::ImportProgress(format_start_line(
                server.get_load(load),
                server.get_time(),
            ))))?;
        }
        let record_count = available_count.min(max_record_count.unwrap_or(u32::MAX));
        let statistics = self.send_packs(&import, server, load, record_count, max_request_count.unwrap_or(u32::MAX))?;
        server.disarm_unreached_faults(load);
        let has_rejections = server.get_step_counters().subtract(&initial_counters).rejected_count() > 0;
        if self.session_count > 1
            && let Some(cause) = find_order_dependence(server, load, &import, has_rejections)
        {
            let reason = format!("Several sessions are run as one, but {cause}.");
            let item = Unchecked::new(reason).with_table(&request.spec.table_name()).with_line(line_number);
            server.record_unchecked(item);
        }
        let sent_end = server.get_load(load).sent_end;
        let has_reached_limit =
            max_record_count == Some(sent_end.offset()) || max_request_count == Some(statistics.pack_count);
        // Without `.REPEAT`, BTEQ sends one record, which is a common mistake and no record range.
        if repeat.is_some() && has_reached_limit && sent_end.offset() < available_count {
            let load_trace = server.get_load(load);
            server.mark_filtered(load, load_trace.get_index(sent_end)..load_trace.prepared.record_count());
        }
        self.read_counts.insert(request.import_index, read_count + server.get_load(load).sent_end.offset());
        if server.get_load(load).sent_end.offset() == available_count
            && (available_count == 0 || (max_request_count, max_record_count) == (None, None))
        {
            server.execute(LogEvent(ScriptEvent::OutOfData))?;
        }
        if repeat.is_some() && available_count > 0 && statistics.pack_count > 0 {
            let lines = format_finish_lines(
                server.get_load(load),
                &server.get_step_counters().subtract(&initial_counters),
                (pack > 0).then_some(statistics),
                server.get_time(),
            );
            server.execute(LogEvent(ScriptEvent::ImportProgress(lines.join("\n"))))?;
        }
        Ok(())
    }

    /// Sends the first `record_count` records of `load`, in at most `max_pack_count` packs.
    fn send_packs(
        &mut self,
        import: &Import,
        server: &mut Server<'_>,
        load: LoadId,
        record_count: u32,
        max_pack_count: u32,
    ) -> Result<PackStatistics, Interrupt> {
        let mut start = LoadPosition::FIRST;
        let end = start + record_count;
        let mut statistics = PackStatistics::new(import.pack);
        server.reserve_events(load, record_count.div_ceil(import.pack).min(max_pack_count) + 4);
        while start < end && statistics.pack_count < max_pack_count {
            // The last pack never takes the fast path, because it sets ERRORCODE and ACTIVITYCOUNT.
            let max_valid_count = ((end - start - 1) / import.pack).min(max_pack_count - statistics.pack_count - 1);
            let valid_pack_count = import.send_valid_packs(server, load, start, max_valid_count)?;
            statistics.add_packs(valid_pack_count, import.pack);
            start += valid_pack_count * import.pack;
            let initial_accepted_count = server.get_step_counters().accepted_count;
            let mut observe = |server: &Server<'_>, outcome: BatchOutcome| {
                for violation in server.iter_rejections() {
                    self.record_error(&server.dialect().get_error_code(violation, server.get_load(load).definition()));
                }
                self.error_code = if let BatchOutcome::Failed(_, cause) = outcome {
                    self.record_error(&server.trace().get_error_code(cause))
                } else {
                    0
                };
            };
            let outcome = import.send_pack(server, load, start.up_to(end), &mut observe)?;
            self.activity_count = server.get_step_counters().accepted_count - initial_accepted_count;
            statistics.add_packs(1, outcome.end - start);
            start = outcome.end;
            if import.repeat_stop && outcome.has_rejections {
                break;
            }
            server.poll_kill()?;
        }
        Ok(statistics)
    }
}
