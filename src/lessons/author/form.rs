//! What an author has entered, and its conversion from and to a lesson.

use dryload_scenario::course::Lesson;
use dryload_scenario::{Edit, KeyPath, apply_edits, parse_document, path, redact_for_storage};
use serde_json::{Map, Value, json};

use super::keys::{
    EditableKey, format_numbers, format_value, list_editable_keys, parse_number, parse_numbers, parse_value,
};
use crate::grammar::GRAMMAR;
use crate::storage::form_storage::FormFields;

/// The id of the lesson of "My course" that the form replaces.
pub const EDITED_ID: &str = "edited lesson";
/// The key paths of the lesson that the form was filled from, one in each line.
const LESSON_PATHS: &str = "lesson paths";
/// The fields that hold a key of the lesson's table as it is, each with that key.
const PREDICTION_TEXTS: [(&str, &str); 4] =
    [("question", "question"), ("explanation", "explanation"), ("label", "change_label"), ("moral", "moral")];
const PREDICTION_NUMBERS: [&str; 4] = ["record", "answer", "changed_answer", "minutes"];
const CHALLENGE_TEXTS: [&str; 5] = ["complaint", "goal", "checked_table", "hint", "explanation"];

/// What has been entered, by field.
#[derive(Debug, Clone, PartialEq)]
pub struct Form(pub FormFields);

#[derive(Debug, Clone, PartialEq)]
pub struct FieldError {
    pub field: String,
    pub message: String,
    /// Such an error is shown only once the author has tried to save.
    pub is_missing_value: bool,
}

/// The fields of the measure, the side and the bound of condition `number`.
pub fn get_condition_fields(number: usize) -> [String; 3] {
    ["measure", "side", "bound"].map(|name| format!("{name} {number}"))
}

/// The fields of the key and the value of a prediction's change `number`.
pub fn get_change_fields(number: usize) -> [String; 2] {
    ["change", "value"].map(|name| if number == 1 { name.into() } else { format!("{name} {number}") })
}

pub fn get_solution_field(path: &str) -> String {
    format!("{path} solved")
}

impl Form {
    pub fn new(title: &str) -> Self {
        let fields = [("kind", "lesson"), ("measure", "stored"), ("measure 1", "lost"), ("title", title)];
        Self(fields.into_iter().map(|(field, text)| (field.to_owned(), text.to_owned())).collect())
    }

    /// Returns the form that builds `lesson` again.
    pub fn from_lesson(lesson: &Lesson) -> Self {
        let keys = parse_document(&lesson.text).unwrap_or_default();
        let is_challenge = keys["lesson"].is_null();
        let task = &keys[if is_challenge { "challenge" } else { "lesson" }];
        let mut form = Self::new(&lesson.title);
        let mut set_field = |field: &str, value: &Value| {
            if !value.is_null() {
                form.0.insert(field.into(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            }
        };
        set_field("notes", &keys["notes"]);
        set_field("choices", &format_numbers(&task["choices"]).into());
        PREDICTION_TEXTS.iter().for_each(|(field, key)| set_field(field, &task[key]));
        PREDICTION_NUMBERS
            .iter()
            .chain(&CHALLENGE_TEXTS)
            .chain(&["measure"])
            .for_each(|key| set_field(key, &task[key]));
        let iter_entries = |key: &str| task[key].as_object().into_iter().flatten();
        for (number, (path, value)) in (1..).zip(iter_entries("change")) {
            let [path_field, value_field] = get_change_fields(number);
            set_field(&path_field, &path.as_str().into());
            set_field(&value_field, &format_value(path, value).into());
        }
        let list_conditions = |side| iter_entries(side).map(move |(measure, bound)| (measure, side, bound));
        for (number, (measure, side, bound)) in (1..).zip(["at_most", "at_least"].into_iter().flat_map(list_conditions))
        {
            let values = [measure.as_str().into(), side.into(), bound.clone()];
            get_condition_fields(number).iter().zip(&values).for_each(|(field, value)| set_field(field, value));
        }
        if let Some((measure, par)) = iter_entries("par").next() {
            set_field("par measure", &measure.as_str().into());
            set_field("par", par);
        }
        let open_paths = task["open"].as_array().into_iter().flatten().filter_map(Value::as_str);
        open_paths.clone().for_each(|path| set_field(path, &"open".into()));
        for (path, value) in iter_entries("solution") {
            set_field(&get_solution_field(path), &format_value(path, value).into());
        }
        let changed_paths = iter_entries("change").chain(iter_entries("solution")).map(|(path, _)| path.as_str());
        set_field(LESSON_PATHS, &Vec::from_iter(open_paths.chain(changed_paths)).join("\n").into());
        if is_challenge {
            set_field("kind", &"challenge".into());
        }
        form
    }

    /// The text of `field` as it was typed.
    pub fn get_raw_text(&self, field: &str) -> &str {
        self.0.get(field).map_or("", String::as_str)
    }

    /// `None` if `field` is blank.
    pub fn get_text(&self, field: &str) -> Option<&str> {
        Some(self.get_raw_text(field).trim()).filter(|text| !text.is_empty())
    }

    pub fn is_challenge(&self) -> bool {
        self.get_text("kind") == Some("challenge")
    }

    pub fn list_keys(&self, scenario: &Value) -> Vec<EditableKey> {
        list_editable_keys(scenario, self.get_raw_text(LESSON_PATHS).lines())
    }

    /// The number of the last condition with a measure or a bound.
    pub fn count_conditions(&self) -> usize {
        let is_used = |[measure, _, bound]: [String; 3]| self.get_text(&measure).or(self.get_text(&bound)).is_some();
        (1..=self.0.len()).rfind(|number| is_used(get_condition_fields(*number))).unwrap_or(0)
    }

    /// The number of the last change with a key.
    pub fn count_changes(&self) -> usize {
        (1..=self.0.len()).rfind(|number| self.get_text(&get_change_fields(*number)[0]).is_some()).unwrap_or(0)
    }

    /// Those of `keys` for which a challenge takes a solution: each that is unlocked, or has one and is under such a key.
    pub fn list_solution_keys<'a>(&self, keys: &'a [EditableKey]) -> Vec<&'a EditableKey> {
        let unlocked = keys.iter().filter(|key| self.get_text(&key.path).is_some());
        let unlocked_paths = Vec::from_iter(unlocked.map(|key| KeyPath::parse(&key.path)));
        let takes_solution = |key: &&EditableKey| {
            self.get_text(&key.path).or(self.get_text(&get_solution_field(&key.path))).is_some()
                && unlocked_paths.iter().any(|parent| KeyPath::parse(&key.path).starts_with(parent))
        };
        keys.iter().filter(takes_solution).collect()
    }

    /// Returns the edits that turn a scenario with `keys` into the lesson.
    pub fn build_edits(&self, keys: &[EditableKey]) -> Result<Vec<Edit>, Vec<FieldError>> {
        let mut builder = TaskBuilder { form: self, errors: Vec::new() };
        let title = builder.require_text("title", "Give it a title.");
        let (table, task) = match self.is_challenge() {
            true => ("challenge", builder.build_challenge(keys)),
            false => ("lesson", builder.build_prediction()),
        };
        let edits = vec![
            Edit::set(path!["title"], title),
            Edit::set(path!["notes"], self.get_text("notes")),
            Edit::remove(path!["lesson"]),
            Edit::remove(path!["challenge"]),
            Edit::set(path![table], task),
        ];
        if builder.errors.is_empty() { Ok(edits) } else { Err(builder.errors) }
    }
}

/// Applies the result of [`Form::build_edits`] to the text `scenario`. The error is a message.
pub fn build_lesson(scenario: &str, edits: &[Edit]) -> Result<Lesson, String> {
    let lesson =
        apply_edits(scenario, edits).and_then(|text| Lesson::parse(GRAMMAR, &redact_for_storage(GRAMMAR, &text)));
    Ok(lesson.map_err(|error| error.message)?.expect("the edits add the table of a lesson"))
}

/// Builds the `[lesson]` or `[challenge]` table, and collects the errors of all fields.
struct TaskBuilder<'a> {
    form: &'a Form,
    errors: Vec<FieldError>,
}

impl<'a> TaskBuilder<'a> {
    fn add_error(&mut self, field: &str, message: &str) {
        let is_missing_value = self.form.get_text(field).is_none();
        self.errors.push(FieldError { field: field.into(), message: message.into(), is_missing_value });
    }

    fn require_text(&mut self, field: &str, message: &str) -> Option<&'a str> {
        let text = self.form.get_text(field);
        if text.is_none() {
            self.add_error(field, message);
        }
        text
    }

    /// `None` if `field` is blank or invalid.
    fn parse_field<T>(&mut self, field: &str, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        self.form.get_text(field)?;
        parse(self.form.get_raw_text(field)).inspect_err(|message| self.add_error(field, message)).ok()
    }

    fn build_prediction(&mut self) -> Value {
        let form = self.form;
        self.require_text("question", "Write the question.");
        let mut task = json!({ "measure": form.get_text("measure") });
        let choices = self.parse_field("choices", parse_numbers);
        if choices.as_ref().is_some_and(|choices| choices.len() < 2) {
            self.add_error("choices", "Give at least two choices, or none.");
        }
        task["choices"] = choices.into();
        PREDICTION_TEXTS.iter().for_each(|(field, key)| task[key] = form.get_text(field).into());
        PREDICTION_NUMBERS.iter().for_each(|key| task[key] = self.parse_field(key, parse_number).into());
        if task["record"] == 0 {
            self.add_error("record", "Records are numbered from 1.");
        }
        for [path_field, value_field] in (1..=form.count_changes()).map(get_change_fields) {
            let Some(path) = form.get_text(&path_field) else { continue };
            if !task["change"][path].is_null() {
                self.add_error(&path_field, "This setting is already changed above.");
            }
            self.require_text(&value_field, "Give the changed setting a value.");
            task["change"][path] = self.parse_field(&value_field, |text| parse_value(path, text)).into();
        }
        if task["change"].is_null() {
            ["change_label", "changed_answer", "moral"].iter().for_each(|key| task[key] = Value::Null);
        }
        task
    }

    fn build_challenge(&mut self, keys: &[EditableKey]) -> Value {
        let form = self.form;
        self.require_text("goal", "Write the goal.");
        let mut task = Value::from_iter(CHALLENGE_TEXTS.map(|key| (key, form.get_text(key))));
        let mut last_measure = None;
        for [measure_field, side_field, bound_field] in (1..=form.count_conditions()).map(get_condition_fields) {
            let side = form.get_text(&side_field).unwrap_or("at_most");
            match (form.get_text(&measure_field), form.get_text(&bound_field)) {
                (None, None) => {}
                (None, Some(_)) => self.add_error(&bound_field, "Choose the measure that this bounds, or clear it."),
                (Some(_), None) => self.add_error(&bound_field, "Give this condition a bound, or choose No condition."),
                (Some(measure), Some(_)) if !task[side][measure].is_null() => {
                    self.add_error(&bound_field, "An earlier condition already bounds this measure on this side.")
                }
                (Some(measure), Some(_)) => {
                    task[side][measure] = self.parse_field(&bound_field, parse_number).into();
                    last_measure = Some(measure);
                }
            }
        }
        if form.count_conditions() == 0 {
            self.add_error("conditions", "Give at least one condition.");
        }
        let par = self.parse_field("par", parse_number);
        task["par"] =
            form.get_text("par measure").or(last_measure).zip(par).map(|(name, par)| json!({ name: par })).into();
        task["open"] = keys.iter().map(|key| key.path.as_str()).filter(|path| form.get_text(path).is_some()).collect();
        if task["open"][0].is_null() {
            self.add_error("open", "Tick what the learner may change.");
        }
        let parse_solution = |key: &EditableKey| {
            let value = self.parse_field(&get_solution_field(&key.path), |text| parse_value(&key.path, text))?;
            Some((key.path.clone(), value))
        };
        let solution = Map::from_iter(form.list_solution_keys(keys).into_iter().filter_map(parse_solution));
        task["solution"] = (!solution.is_empty()).then_some(solution).into();
        task["minutes"] = self.parse_field("minutes", parse_number).into();
        task
    }
}
