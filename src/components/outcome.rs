//! The colour, icon and badge of a record's outcome.

use dryload_protocol::view::OutcomeCategory;
use yew::prelude::*;

use super::Icon;

pub fn get_outcome_class(category: OutcomeCategory) -> &'static str {
    match category {
        OutcomeCategory::Stored => "stored",
        OutcomeCategory::Pending => "pending",
        OutcomeCategory::Bad => "bad",
        OutcomeCategory::Lost => "lost",
        OutcomeCategory::NotSent => "unsent",
    }
}

/// Always shown with the colour, so that an outcome never depends on colour alone.
pub fn get_outcome_icon(category: OutcomeCategory) -> Html {
    match category {
        OutcomeCategory::Stored => Icon::Tick,
        OutcomeCategory::Pending => Icon::Clock,
        OutcomeCategory::Bad => Icon::Close,
        OutcomeCategory::Lost => Icon::Undo,
        OutcomeCategory::NotSent => Icon::Dash,
    }
    .render()
}

pub fn render_outcome_badge(category: OutcomeCategory) -> Html {
    html! { <span class={classes!("badge", get_outcome_class(category))}>{ get_outcome_icon(category) }{ category.label() }</span> }
}
