//! A QR code, made here in the browser.

use qrcodegen::{QrCode, QrCodeEcc};
use yew::prelude::*;

use super::reveal_panel;

/// Scanners need this many modules of white around it.
const MARGIN: i32 = 4;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub text: AttrValue,
}

#[component]
pub fn Qr(Props { text }: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), reveal_panel);
    let Ok(code) = QrCode::encode_text(text, QrCodeEcc::Low) else {
        return html! { <p class="help">{ "This link is too long for a QR code." }</p> };
    };
    let size = code.size();
    let size_with_margin = code.size() + 2 * MARGIN;
    let dark_modules =
        (0..size * size).map(|index| (index % size, index / size)).filter(|&(x, y)| code.get_module(x, y));
    html! {
        <svg ref={node} class="qr" role="img" aria-label="QR code of the link" viewBox={format!("{0} {0} {size_with_margin} {size_with_margin}", -MARGIN)} shape-rendering="crispEdges">
            <path fill="#000" d={dark_modules.map(|(x, y)| format!("M{x} {y}h1v1h-1z")).collect::<String>()} />
        </svg>
    }
}
