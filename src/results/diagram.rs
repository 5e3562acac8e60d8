//! The loader-specific diagram of a step, if its loader has one.

use dryload_protocol::view::Diagram;
use yew::prelude::*;

use super::bulk::Bulk;
use super::job::Job;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub step: usize,
    pub diagram: Diagram,
}

#[component]
pub fn LoaderDiagram(Props { step, diagram }: &Props) -> Html {
    match diagram {
        Diagram::Bulk(diagram) => html! { <Bulk diagram={(**diagram).clone()} /> },
        Diagram::Job(statuses) => html! { <Job {step} statuses={statuses.clone()} /> },
    }
}
