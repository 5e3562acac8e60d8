//! Form controls.

use web_sys::{FileList, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct TextProps {
    #[prop_or_default]
    pub id: Option<AttrValue>,
    #[prop_or_default]
    pub label: Option<AttrValue>,
    pub value: AttrValue,
    #[prop_or_default]
    pub placeholder: AttrValue,
    #[prop_or_default]
    pub numeric: bool,
    #[prop_or_default]
    pub invalid: bool,
    /// The id of the element with its error message.
    #[prop_or_default]
    pub described_by: Option<AttrValue>,
    pub on_input: Callback<String>,
}

/// While it has the focus it shows what was typed, even if that is not yet a value.
#[component]
pub fn TextInput(props: &TextProps) -> Html {
    let typed_text = use_state(|| None::<AttrValue>);
    let on_input = props.on_input.clone();
    let input_setter = typed_text.setter();
    let blur_setter = typed_text.setter();
    let oninput = move |event: InputEvent| {
        let text = event.target_unchecked_into::<HtmlInputElement>().value();
        input_setter.set(Some(text.clone().into()));
        on_input.emit(text);
    };
    html! {
        <input type="text" id={&props.id} aria-label={&props.label} class={classes!(props.numeric.then_some("number"))}
            inputmode={props.numeric.then_some("decimal")} autocomplete="off" spellcheck="false" placeholder={&props.placeholder}
            aria-invalid={props.invalid.then_some("true")} aria-describedby={&props.described_by} value={(*typed_text).clone().unwrap_or(props.value.clone())}
            {oninput} onblur={move |_| blur_setter.set(None)} />
    }
}

#[derive(Clone, Properties, PartialEq)]
pub struct ChoiceProps {
    #[prop_or_default]
    pub id: Option<AttrValue>,
    #[prop_or_default]
    pub label: Option<AttrValue>,
    /// Each value with its text.
    pub options: Vec<(String, String)>,
    /// For a `Select`: further options, each list under its heading.
    #[prop_or_default]
    pub groups: Vec<(String, Vec<(String, String)>)>,
    pub value: AttrValue,
    pub on_change: Callback<String>,
}

#[component]
pub fn Select(props: &ChoiceProps) -> Html {
    let node = use_node_ref();
    // `selected` is only an option's first state, so the value is set after every render.
    let select = node.clone();
    let value = props.value.clone();
    use_effect(move || select.cast::<HtmlSelectElement>().iter().for_each(|select| select.set_value(&value)));
    let onchange = props.on_change.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    let render_option = |(value, text): &(String, String)| html! { <option value={value.clone()}>{ text }</option> };
    html! {
        <select ref={node} id={&props.id} aria-label={&props.label} {onchange}>
            { for props.options.iter().map(render_option) }
            for (heading, options) in &props.groups { <optgroup label={heading.clone()}>{ for options.iter().map(render_option) }</optgroup> }
        </select>
    }
}

/// A few choices side by side.
#[component]
pub fn Segments(props: &ChoiceProps) -> Html {
    let render_segment = |(value, text): &(String, String)| {
        let selected_value = value.clone();
        let onclick = props.on_change.reform(move |_| selected_value.clone());
        html! { <button aria-pressed={(*value == *props.value).to_string()} {onclick}>{ text }</button> }
    };
    html! { <div class="segments" role="group" aria-label={&props.label}>{ for props.options.iter().map(render_segment) }</div> }
}

/// [`Segments`] for a few options, and a [`Select`] for more.
#[component]
pub fn Choice(props: &ChoiceProps) -> Html {
    const MAX_SEGMENT_COUNT: usize = 6;
    let props = props.clone();
    if props.options.len() > MAX_SEGMENT_COUNT { html!(<Select ..props />) } else { html!(<Segments ..props />) }
}

#[derive(Properties, PartialEq)]
pub struct SliderProps {
    pub label: AttrValue,
    pub value: u64,
    pub max: u64,
    pub on_change: Callback<u64>,
}

/// Each round number is as far from the next, so that 1 to 10 get as much room as 1,000 to 10,000.
#[component]
pub fn LogSlider(SliderProps { label, value, max, on_change }: &SliderProps) -> Html {
    let round_numbers = (0..).flat_map(|power| [1, 2, 3, 4, 5, 6, 7, 8, 9].map(|digit| digit * 10_u64.pow(power)));
    let stops: Vec<u64> = round_numbers.take_while(|stop| stop < max).chain([*max]).collect();
    let stop_index = stops.partition_point(|stop| stop < value);
    let last_index = stops.len() - 1;
    let oninput = on_change.reform(move |event: InputEvent| {
        stops[event.target_unchecked_into::<HtmlInputElement>().value_as_number() as usize]
    });
    html! {
        <input type="range" aria-label={label} aria-valuetext={value.to_string()} min="0" max={last_index.to_string()} value={stop_index.to_string()} {oninput} />
    }
}

#[derive(Properties, PartialEq)]
pub struct PickerProps {
    pub label: AttrValue,
    pub on_pick: Callback<Option<FileList>>,
}

#[component]
pub fn FilePicker(PickerProps { label, on_pick }: &PickerProps) -> Html {
    let on_pick = on_pick.clone();
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        on_pick.emit(input.files());
        // Or else picking the same file again would do nothing.
        input.set_value("");
    };
    html! { <label class="button">{ label }<input class="unseen" type="file" multiple=true {onchange} /></label> }
}
