//! The controls of the lesson form, each with its error below it.

use dryload_scenario::KeyPath;
use dryload_scenario::course::list_measures;
use dryload_scenario::text::{format_count, format_thousands, join_list};
use serde_json::Value;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::form::{FieldError, Form, get_change_fields, get_condition_fields, get_solution_field};
use super::keys::{EditableKey, is_multiline_key, parse_numbers};
use crate::components::{Editor, Select, TextInput, render_inline_code};

const MIN_CONDITION_COUNT: usize = 2;

type Options = Vec<(String, String)>;

pub fn build_options<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Options {
    pairs.into_iter().map(|(value, text)| (value.to_owned(), text.to_owned())).collect()
}

fn format_id(field: &str, role: &str) -> AttrValue {
    format!("author-{role}-{}", field.replace(' ', "-")).into()
}

pub struct FormRenderer<'a> {
    pub form: &'a Form,
    pub errors: &'a [FieldError],
    pub scenario: &'a Value,
    pub keys: &'a [EditableKey],
    /// The step whose settings are offered.
    pub step_index: usize,
    /// Receives a field and its new text.
    pub on_input: Callback<(String, String)>,
}

impl FormRenderer<'_> {
    pub fn make_setter(&self, field: &str) -> Callback<String> {
        let field = field.to_owned();
        self.on_input.reform(move |text| (field.clone(), text))
    }

    fn find_error(&self, field: &str) -> Option<&FieldError> {
        self.errors.iter().find(|error| error.field == field)
    }

    fn render_error(&self, field: &str) -> Html {
        html! { if let Some(error) = self.find_error(field) { <p class="failure" id={format_id(field, "error")}>{ render_inline_code(&error.message) }</p> } }
    }

    fn render_field(&self, field: &str, label: &str, control: Html) -> Html {
        html! { <div class="field"><label for={format_id(field, "input")}>{ label }</label>{ control }{ self.render_error(field) }</div> }
    }

    /// `label` is for an input without a visible one.
    fn render_text_input(&self, field: &str, label: Option<String>, placeholder: &'static str) -> Html {
        let described_by = self.find_error(field).map(|_| format_id(field, "error"));
        html! {
            <TextInput id={format_id(field, "input")} label={label.map(AttrValue::from)} value={self.form.get_raw_text(field).to_owned()} {placeholder}
                invalid={described_by.is_some()} described_by={described_by.clone()} on_input={self.make_setter(field)} />
        }
    }

    fn render_input(&self, field: &str, label: &str, placeholder: &'static str) -> Html {
        self.render_field(field, label, self.render_text_input(field, None, placeholder))
    }

    fn render_paragraph(&self, field: &str, label: &str, placeholder: &'static str) -> Html {
        let oninput = self
            .make_setter(field)
            .reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
        let value = self.form.get_raw_text(field).to_owned();
        self.render_field(
            field,
            label,
            html! { <textarea id={format_id(field, "input")} rows="2" {placeholder} {value} {oninput} /> },
        )
    }

    fn render_select(&self, field: &str, label: String, options: Options) -> Html {
        let value = self.form.get_text(field).unwrap_or(&options[0].0).to_owned();
        html! { <Select id={format_id(field, "input")} {label} {value} {options} on_change={self.make_setter(field)} /> }
    }

    fn render_labelled_select(&self, field: &str, label: &str, options: Options) -> Html {
        self.render_field(field, label, self.render_select(field, label.into(), options))
    }

    /// The new value of the key `path`. Code starts as it is in the scenario.
    fn render_value(&self, field: &str, label: &str, path: &str, placeholder: &'static str) -> Html {
        if !is_multiline_key(path) {
            return self.render_input(
                field,
                label,
                if path.ends_with("defects") { "Record numbers" } else { placeholder },
            );
        }
        let current_code = KeyPath::parse(path).find_in(self.scenario).and_then(Value::as_str).unwrap_or_default();
        let value = self.form.0.get(field).map_or(current_code, String::as_str).to_owned();
        html! { <div class="field"><span>{ label }</span><Editor label={label.to_owned()} {value} on_input={self.make_setter(field)} />{ self.render_error(field) }</div> }
    }

    fn is_offered(&self, key: &EditableKey) -> bool {
        key.step_index.is_none_or(|index| index == self.step_index) || is_multiline_key(&key.path)
    }

    pub fn render_fields(&self) -> Html {
        html! {
            <>
                { self.render_input("title", "Title", "") }
                { self.render_paragraph("notes", "Set-up", "What happens, without giving the result away") }
                if self.form.is_challenge() { { self.render_challenge() } } else { { self.render_prediction() } }
            </>
        }
    }

    fn render_prediction(&self) -> Html {
        let choices = parse_numbers(self.form.get_raw_text("choices")).unwrap_or_default();
        let change_count = self.form.count_changes();
        // Only a lesson that states its answers has these fields.
        let render_expected_answer = |field, label| html! { if self.form.0.contains_key(field) { { self.render_input(field, label, "Not checked") } } };
        html! {
            <>
                <div class="field-row">
                    { self.render_input("question", "Question", "How many records are stored?") }
                    { self.render_labelled_select("measure", "Answered by", build_options(list_measures())) }
                </div>
                <div class="field-row">
                    <div>
                        { self.render_input("choices", "Choices", "Such as 0 80 99. Without any, the learner types a number.") }
                        if choices.len() > 1 {
                            <p class="help">{ format!("{}: {}", format_count(choices.len() as u64, "choice"), join_list(choices.into_iter().map(format_thousands), "or")) }</p>
                        }
                    </div>
                    { render_expected_answer("answer", "Expected answer") }
                </div>
                { self.render_paragraph("explanation", "Explanation", "Shown with the answer") }
                { for (1..=change_count + 1).map(|number| self.render_change(number)) }
                if change_count > 0 {
                    { self.render_error("changes") }
                    <div class="field-row">
                        { self.render_input("label", "The button's label", "Make the change") }
                        { render_expected_answer("changed_answer", "Expected answer after it") }
                    </div>
                    { self.render_paragraph("moral", "Conclusion", "Shown after the change") }
                }
                <div class="field-row">{ self.render_input("record", "Record to show", "Optional") }{ self.render_input("minutes", "Minutes", "Optional") }</div>
            </>
        }
    }

    fn render_change(&self, number: usize) -> Html {
        let [path_field, value_field] = get_change_fields(number);
        let path = self.form.get_text(&path_field);
        let keys = self.keys.iter().map(|key| (key.path.as_str(), key.title.as_str()));
        let options = build_options([("", "Nothing")].into_iter().chain(keys));
        let [path_label, value_label] = match number {
            1 => ["Then change".into(), "To".into()],
            _ => [format!("Change {number}"), format!("Value {number}")],
        };
        html! {
            <div class="field-row">
                { self.render_labelled_select(&path_field, &path_label, options) }
                if let Some(path) = path { { self.render_value(&value_field, &value_label, path, "Such as 100, on or end") } }
            </div>
        }
    }

    fn render_challenge(&self) -> Html {
        let is_ticked = |key: &EditableKey| self.form.get_text(&key.path).is_some();
        let render_checkbox = |key: &EditableKey| {
            let next_text = if is_ticked(key) { "" } else { "open" };
            let onchange = self.make_setter(&key.path).reform(move |_| next_text.into());
            html! { <label key={key.path.as_str()} class="check"><input type="checkbox" checked={is_ticked(key)} {onchange} />{ &key.title }</label> }
        };
        let render_solution = |key: &EditableKey| {
            let label = format!("Your solution: {}", key.title);
            self.render_value(
                &get_solution_field(&key.path),
                &label,
                &key.path,
                "Optional. It is checked, and goes in the answer key.",
            )
        };
        let par_options = build_options([("", "The last condition's measure")].into_iter().chain(list_measures()));
        html! {
            <>
                { self.render_paragraph("complaint", "Complaint", "Optional. What a user reports, which makes this an incident.") }
                { self.render_input("goal", "Goal", "Get every good record in, in under 20 requests.") }
                { self.render_input("checked_table", "Checked table", "Optional. It must end with the rows that your solution gives it.") }
                <fieldset class="field">
                    <legend>{ "Conditions" }</legend>
                    { for (1..=MIN_CONDITION_COUNT.max(self.form.count_conditions() + 1)).map(|number| self.render_condition(number)) }
                    { self.render_error("conditions") }
                </fieldset>
                <div class="field-row">
                    { self.render_input("par", "Par", "Optional. A good score to match.") }
                    { self.render_labelled_select("par measure", "Par is for", par_options) }
                </div>
                <fieldset class="field">
                    <legend>{ "The learner may change" }</legend>
                    <div class="ticks">{ for self.keys.iter().filter(|key| self.is_offered(key) || is_ticked(key)).map(render_checkbox) }</div>
                    { self.render_error("open") }
                </fieldset>
                { for self.form.list_solution_keys(self.keys).into_iter().map(render_solution) }
                { self.render_error("changes") }
                { self.render_paragraph("hint", "Hint", "Optional") }
                { self.render_paragraph("explanation", "Explanation", "Shown once it is solved") }
                { self.render_input("minutes", "Minutes", "Optional") }
            </>
        }
    }

    fn render_condition(&self, number: usize) -> Html {
        let [measure, side, bound] = get_condition_fields(number);
        let measures = build_options([("", "No condition")].into_iter().chain(list_measures()));
        let sides = build_options([("at_most", "at most"), ("at_least", "at least")]);
        html! {
            <div class="field">
                <div class="condition">
                    { self.render_select(&measure, format!("Condition {number}"), measures) }
                    { self.render_select(&side, format!("Side of condition {number}"), sides) }
                    { self.render_text_input(&bound, Some(format!("Bound of condition {number}")), "") }
                </div>
                { self.render_error(&bound) }
            </div>
        }
    }
}
