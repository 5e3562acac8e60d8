//! One setting as a control, chosen by its description.

use dryload_scenario::settings::{Setting, SettingType, format_choice_title};
use dryload_scenario::text::format_count;
use dryload_scenario::{Edit, KeyPath, Segment, parse_float, parse_integer, parse_name_list};
use serde_json::Value;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::components::{Editor, LogSlider, Segments, Select, TextInput};
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub setting: Setting,
    /// The table that holds the key.
    pub under: KeyPath,
    /// Gives a number a slider up to here.
    #[prop_or_default]
    pub slider: Option<u64>,
    /// The effective value of an empty field.
    #[prop_or_default]
    pub placeholder: AttrValue,
    /// For a commit rate: what it counts, and how many records that is.
    #[prop_or(("pack", 1))]
    pub unit: (&'static str, u64),
}

pub fn format_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace('\t', "\\t"),
        Value::Array(items) => items.iter().map(format_value).collect::<Vec<_>>().join(", "),
        // Without thousands separators, which editing the number would leave in the wrong position.
        other => other.as_f64().map_or_else(|| other.to_string(), |number| number.to_string()),
    }
}

fn make_value_setter<T: Into<Value>>(state: &StateHandle, path: &KeyPath) -> Callback<T> {
    let path = path.clone();
    make_dispatcher(state, move |value: T| Action::Edit(vec![Edit::set(path.clone(), value)]))
}

/// Typed words are the user's own, and so private. Typed numbers, even unfinished ones, are only settings.
pub(super) fn build_number_action(text: &str, edit: Edit) -> Action {
    let is_private = text.contains(char::is_alphabetic) && !"end".starts_with(text.trim());
    if is_private { Action::EnterText(vec![edit]) } else { Action::Edit(vec![edit]) }
}

fn build_number_handler(state: &StateHandle, path: &KeyPath, parse: fn(&str) -> Value) -> Callback<String> {
    let path = path.clone();
    make_dispatcher(state, move |text: String| build_number_action(&text, Edit::set(path.clone(), parse(&text))))
}

fn build_text_handler(
    state: &StateHandle,
    path: &KeyPath,
    parse: impl Fn(&str) -> Value + 'static,
) -> Callback<String> {
    let path = path.clone();
    make_dispatcher(state, move |text: String| Action::EnterText(vec![Edit::set(path.clone(), parse(&text))]))
}

#[component]
pub fn Field(props: &Props) -> Html {
    let state = use_page_state();
    let setting = &props.setting;
    let path = props.under.child(&setting.key);
    // A text input must not turn into a list of names while what is typed passes through one of them.
    let is_typing = use_state_eq(|| false);
    let oninput = {
        let is_typing = is_typing.setter();
        move |event: InputEvent| is_typing.set(event.target_dyn_into::<HtmlInputElement>().is_some())
    };
    let onfocusout = {
        let is_typing = is_typing.setter();
        move |_| is_typing.set(false)
    };
    let value = Some(state.document.get_value(&path)).filter(|value| !value.is_null()).unwrap_or(&setting.default);
    let id = AttrValue::from(path.to_string());
    let invalid = state.run.get_error_under(&path).is_some();
    let render_text_input = |numeric: bool, on_input| {
        html! { <TextInput id={&id} value={format_value(value)} placeholder={&props.placeholder} {numeric} {invalid} {on_input} /> }
    };
    let render_select = |options: Vec<(String, String)>| {
        let on_change = make_value_setter::<Value>(&state, &path)
            .reform(|name: String| if name.is_empty() { Value::Null } else { name.into() });
        html! { <Select id={&id} {options} value={format_value(value)} {on_change} /> }
    };
    // Offered in place of free text.
    let names: Vec<String> = match setting.key.as_str() {
        "source" => state.document.iter_sources().map(|(name, _)| name.clone()).collect(),
        "table" => state.run.iter_table_names().cloned().collect(),
        _ => Vec::new(),
    };
    let mut help = setting.help.clone();
    let mut extra_control = Html::default();
    let control = match &setting.kind {
        SettingType::Boolean => {
            let checked = *value == true;
            html! { <input type="checkbox" role="switch" id={&id} {checked} onchange={make_value_setter(&state, &path).reform(move |_| !checked)} /> }
        }
        SettingType::Integer { .. } | SettingType::Float { .. } => {
            if let Some(max) = props.slider {
                extra_control = html! { <LogSlider label={format!("{} slider", setting.title)} value={value.as_u64().unwrap_or(1)} {max} on_change={make_value_setter(&state, &path)} /> };
            }
            let parse = if matches!(setting.kind, SettingType::Integer { .. }) { parse_integer } else { parse_float };
            render_text_input(true, build_number_handler(&state, &path, parse))
        }
        SettingType::CommitRate => {
            help = describe_commit_rate(value, props.unit);
            extra_control = render_commit_rate_choices(&state, &path, value, props.unit.0);
            render_text_input(true, build_number_handler(&state, &path, parse_integer))
        }
        SettingType::Enum(choices) => {
            let choice_help = choices.iter().find(|(name, help)| value == name && !help.is_empty());
            help = choice_help.map_or(help, |(_, choice_help)| choice_help.clone());
            let unset =
                (setting.default.is_null() && !setting.is_required).then(|| (String::new(), "Not set".to_owned()));
            render_select(
                unset
                    .into_iter()
                    .chain(choices.iter().map(|(name, _)| (name.clone(), format_choice_title(name))))
                    .collect(),
            )
        }
        SettingType::Text
            if !*is_typing && (names.contains(&format_value(value)) || (value.is_null() && !names.is_empty())) =>
        {
            render_select(
                value.is_null().then(String::new).into_iter().chain(names).map(|name| (name.clone(), name)).collect(),
            )
        }
        SettingType::Text
            if let (Some(_), [_, Segment::Index(step)]) = (&state.course_session, &props.under.0[..])
                && setting.key == "script" =>
        {
            return html! { <crate::script_editor::StepScript step={*step} /> };
        }
        SettingType::Text if setting.key.ends_with("sql") || setting.key == "script" => {
            extra_control = html! { <CodeField path={path.clone()} label={setting.title.clone()} /> };
            Html::default()
        }
        SettingType::Text => {
            let keeps_empty = setting.is_required || ["quote", "text_file"].contains(&setting.key.as_str());
            render_text_input(
                false,
                build_text_handler(&state, &path, move |text| {
                    if text.is_empty() && !keeps_empty { Value::Null } else { text.into() }
                }),
            )
        }
        SettingType::List { item_type, .. } if **item_type == SettingType::Text => {
            let current_names = state.document.get_list(&path).to_vec();
            render_text_input(
                false,
                build_text_handler(&state, &path, move |text| parse_name_list(text, &current_names)),
            )
        }
        SettingType::Table(settings) => {
            let is_set = !value.is_null();
            extra_control = html! { if is_set { <div class="nested">for setting in settings { <Field setting={setting.clone()} under={path.clone()} /> }</div> } };
            let toggle = make_value_setter(&state, &path)
                .reform(move |_| if is_set { Value::Null } else { Value::Object(Default::default()) });
            html! { <input type="checkbox" role="switch" id={&id} checked={is_set} onchange={toggle} /> }
        }
        SettingType::List { .. } | SettingType::Map(_) | SettingType::Any => return Html::default(),
    };
    html! {
        <fieldset class="field" disabled={state.is_locked(&path)}>
            <div class="field-head" {oninput} {onfocusout}><label for={id}>{ &setting.title }</label>{ control }</div>
            { extra_control }
            <p class="help">{ crate::components::render_inline_code(&help) }</p>
        </fieldset>
    }
}

fn describe_commit_rate(rate: &Value, (unit, records): (&str, u64)) -> String {
    match rate.as_u64() {
        None if rate != "end" => format!("The number of {unit}s in a transaction."),
        None => "One transaction, committed after the last record.".into(),
        Some(0) => "One transaction that is never committed.".into(),
        Some(1) => format!("Each {unit} commits by itself."),
        Some(rate) if unit == "record" => format!("Commits every {}.", format_count(rate, unit)),
        Some(rate) => {
            format!(
                "Commits every {} ({}).",
                format_count(rate, unit),
                format_count(rate.saturating_mul(records), "record")
            )
        }
    }
}

fn render_commit_rate_choices(state: &StateHandle, path: &KeyPath, rate: &Value, unit: &str) -> Html {
    let choices = [
        (if unit.len() > 6 { "Each one".into() } else { format!("Each {unit}") }, Value::from(1)),
        ("Every n".into(), rate.as_u64().filter(|rate| *rate > 1).unwrap_or(10).into()),
        ("At the end".into(), "end".into()),
        ("Never".into(), 0.into()),
    ];
    let selected_label = choices.iter().find(|(_, value)| value == rate).unwrap_or(&choices[1]).0.clone();
    let options: Vec<_> = choices.iter().map(|(text, _)| (text.clone(), text.clone())).collect();
    let on_change = make_value_setter(state, path).reform(move |selected_label: String| {
        choices.iter().find(|(text, _)| *text == selected_label).map(|(_, rate)| rate.clone())
    });
    html! { <Segments label="Commit" {options} value={selected_label} {on_change} /> }
}

#[derive(Properties, PartialEq)]
pub struct CodeProps {
    pub path: KeyPath,
    pub label: AttrValue,
    #[prop_or_default]
    pub placeholder: AttrValue,
}

/// SQL or data under one key.
#[component]
pub fn CodeField(CodeProps { path, label, placeholder }: &CodeProps) -> Html {
    let state = use_page_state();
    let value = state.document.get_value(path).as_str().unwrap_or_default().replace("\r\n", "\n");
    let error = state.run.get_error_under(path).and_then(|error| error.embedded_position);
    html! { <Editor {label} {placeholder} {value} {error} is_read_only={state.is_locked(path)} on_input={build_text_handler(&state, path, |text| text.into())} /> }
}
