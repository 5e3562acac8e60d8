//! The form as a script for the real tool.

use dryload_protocol::analysis::CheckedScript;
use dryload_protocol::request::GetScript;
use yew::prelude::*;

use crate::components::{CopyButton, Dialog, render_inline_code};
use crate::state::use_page_state;
use crate::worker::use_response;

#[component]
pub fn AsScript() -> Html {
    let state = use_page_state();
    let is_open = use_state(|| false);
    let script = use_response("script", is_open.then_some(GetScript { step: state.view.step_index }));
    let open_setter = is_open.setter();
    let close_setter = is_open.setter();
    html! {
        <>
            <p><button disabled={state.run.error.is_some()} onclick={move |_| open_setter.set(true)}>{ "Show as a script" }</button></p>
            if *is_open {
                <Dialog title="These settings as a script" on_close={move |()| close_setter.set(false)}>
                    { match script.as_deref() {
                        Some(Ok(checked)) => render_script(checked),
                        Some(Err(reason)) => html! { <p>{ reason }</p> },
                        None => html! { <p class="help">{ "Running the script…" }</p> },
                    } }
                </Dialog>
            }
        </>
    }
}

fn render_script(CheckedScript { script, difference }: &CheckedScript) -> Html {
    html! {
        <>
            if let Some(difference) = difference {
                <p role="alert"><strong>{ "This script does not give the form's result. " }</strong>{ render_inline_code(difference) }</p>
            } else {
                <p class="help">{ "Run on these records, this script gives each the same outcome, and the table the same rows." }</p>
            }
            <pre tabindex="0">{ script }</pre>
            <p><CopyButton label="Copy the script" text={script.clone()} /></p>
        </>
    }
}
