//! Sends the first of the document's queued operations to the worker.

use dryload_protocol::Request;
use dryload_protocol::request::{
    ChangeJob, ChangeLoader, ConvertSourceToGenerated, ImportFiles, ProposeTable, ReadFiles, RetargetLoads,
    SwitchDestination,
};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use yew::prelude::*;

use super::WorkerClient;
use crate::state::{Action, Operation, OperationResult, StateHandle, make_dispatcher};

#[hook]
pub fn use_operations(state: &StateHandle, client: &WorkerClient) {
    let state = state.clone();
    let client = client.clone();
    use_effect_with(state.get_next_operation().map(|(id, _)| id), move |_| {
        if let Some((id, operation)) = state.get_next_operation() {
            let on_result = make_dispatcher(&state, move |result| Action::CompleteOperation(id, result));
            OperationSender { client, on_result }.send_operation(&state, operation.clone());
        }
    });
}

struct OperationSender {
    client: WorkerClient,
    on_result: Callback<OperationResult>,
}

impl OperationSender {
    fn send_operation(self, state: &StateHandle, operation: Operation) {
        let text = state.document.history.draft.text.to_string();
        match operation {
            Operation::ChangeLoader { step_index, loader } => {
                let text = state.document.get_unconverted_text(step_index).to_string();
                self.send(ChangeLoader { text, step: step_index, loader }, OperationResult::Conversion)
            }
            Operation::ConvertSourceToGenerated { source, table } => {
                self.send(ConvertSourceToGenerated { text, source, table }, OperationResult::Conversion)
            }
            Operation::SwitchDestination { path, previous, table_names } => {
                self.send(SwitchDestination { text, path, previous, table_names }, OperationResult::Conversion)
            }
            Operation::ProposeTable { source } => self.send(ProposeTable { text, source }, OperationResult::Proposal),
            Operation::RetargetLoads { previous_setup } => {
                let request =
                    RetargetLoads { text, previous_setup, table_names: state.document.setup_table_names.clone() };
                self.send(request, |(edits, table_names)| OperationResult::SetupUpdate(edits, table_names))
            }
            Operation::ReadFiles { handles, purpose } => {
                let request = ReadFiles { text, context: state.build_import_context(purpose) };
                self.send_with_files(request, handles.into_iter().collect(), |file_drop, files| {
                    let handles = files.unchecked_into::<Array>().iter().map(JsCast::unchecked_into).collect();
                    OperationResult::FileDrop(file_drop, handles)
                })
            }
            Operation::ChangeJob { change, files, .. } => {
                let (paths, handles): (_, Vec<_>) = state.list_job_files(&change, &files).into_iter().unzip();
                let request = ChangeJob { text, change, paths };
                self.send_with_files(request, handles.into_iter().collect(), |result, _| OperationResult::Job(result))
            }
            Operation::ImportFiles { files, purpose, .. } => self.send(
                ImportFiles { text, files, context: state.build_import_context(purpose) },
                OperationResult::Import,
            ),
        }
    }

    fn send<R: Request>(self, request: R, to_result: fn(R::Response) -> OperationResult) {
        self.send_with_files(request, Array::new(), move |response, _| to_result(response));
    }

    /// `to_result` also gets the response's attachment.
    fn send_with_files<R: Request>(
        self,
        request: R,
        files: Array,
        to_result: impl FnOnce(R::Response, JsValue) -> OperationResult + 'static,
    ) {
        self.client.send_with_blobs("operation", request, files, move |response, attachment| {
            self.on_result.emit(to_result(response.expect("an operation needs no run"), attachment))
        });
    }
}
