//! A component around the editor in `static/editor/`, which is fetched on first use.

use std::rc::Rc;

use dryload_protocol::view::StatementMark;
use dryload_scenario::Position;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::{Closure, wasm_bindgen};
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::prelude::*;

use crate::components::Editor;

#[wasm_bindgen]
extern "C" {
    type Library;
    type View;

    /// Defined by `static/libraries.js`.
    #[wasm_bindgen(catch, js_name = loadEditor)]
    async fn load_library() -> Result<Library, JsValue>;

    #[wasm_bindgen(method, js_name = createEditor)]
    fn create_view(
        this: &Library,
        host: &Element,
        label: &str,
        first_line: u32,
        on_input: Option<&js_sys::Function>,
    ) -> View;

    #[wasm_bindgen(method, js_name = setText)]
    fn set_text(this: &View, text: &str);

    #[wasm_bindgen(method, js_name = setMarks)]
    fn set_marks(this: &View, marks: JsValue);

    #[wasm_bindgen(method, js_name = revealPosition)]
    fn reveal_position(this: &View, line: u32, column: u32);

    #[wasm_bindgen(method)]
    fn destroy(this: &View);
}

struct MountedView {
    view: View,
    _on_input: Closure<dyn Fn(String)>,
}

impl Drop for MountedView {
    fn drop(&mut self) {
        self.view.destroy();
    }
}

/// `label`, `first_line` and `is_read_only` are read once, so a caller that changes them must change the key too.
#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    pub text: AttrValue,
    /// The number of the first line of `text` in its file. `marks` and `reveal` use the file's numbers.
    pub first_line: u32,
    pub is_read_only: bool,
    pub marks: Rc<Vec<StatementMark>>,
    /// The position to put the cursor at, with a counter that changes for each request.
    pub reveal: Option<(Position, u32)>,
    pub on_input: Callback<String>,
}

#[component]
pub fn CodeMirror(props: &Props) -> Html {
    let host = use_node_ref();
    let mounted = use_state(|| None::<Result<MountedView, JsValue>>);
    let on_input = use_mut_ref(Callback::noop);
    on_input.replace(props.on_input.clone());
    use_effect_with((), {
        let host = host.clone();
        let setter = mounted.setter();
        let label = props.label.clone();
        let &Props { first_line, is_read_only, .. } = props;
        move |()| {
            spawn_local(async move {
                let library = load_library().await;
                let Some(host) = host.cast::<Element>() else { return };
                let closure = Closure::<dyn Fn(String)>::new(move |text| {
                    let callback = on_input.borrow().clone();
                    callback.emit(text)
                });
                let function = (!is_read_only).then(|| wasm_bindgen::JsCast::unchecked_ref(closure.as_ref()));
                let view = library.map(|library| library.create_view(&host, &label, first_line, function));
                setter.set(Some(view.map(|view| MountedView { view, _on_input: closure })));
            })
        }
    });
    let is_mounted = matches!(*mounted, Some(Ok(_)));
    let with_view = {
        let mounted = mounted.clone();
        move |update: &dyn Fn(&View)| mounted.iter().flatten().for_each(|mounted| update(&mounted.view))
    };
    use_effect_with((is_mounted, props.text.clone()), {
        let with_view = with_view.clone();
        move |(_, text)| with_view(&|view| view.set_text(text))
    });
    use_effect_with((is_mounted, props.marks.clone()), {
        let with_view = with_view.clone();
        move |(_, marks)| {
            with_view(&|view| view.set_marks(serde_wasm_bindgen::to_value(&**marks).expect("marks are plain data")))
        }
    });
    use_effect_with((is_mounted, props.reveal), move |(_, reveal)| {
        reveal.iter().for_each(|(position, _)| with_view(&|view| view.reveal_position(position.line, position.column)))
    });
    html! {
        if let Some(Err(_)) = *mounted {
            <p class="help">{ "The editor could not be downloaded, so this is plain text." }</p>
            <Editor label={&props.label} value={&props.text} is_read_only={props.is_read_only} on_input={&props.on_input} />
        } else {
            <div ref={host} class="code-mirror" aria-busy={(!is_mounted).to_string()} />
        }
    }
}
