//! Line icons on a 16 by 16 grid.

use yew::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Logo,
    Tick,
    Close,
    Undo,
    Redo,
    Clock,
    Dash,
    Question,
    Link,
    Download,
    Down,
    Left,
    Right,
    Play,
    Pause,
    End,
    Bolt,
    Lock,
    Plus,
    Edit,
    Copy,
}

impl Icon {
    pub fn render(self) -> Html {
        let path = match self {
            Self::Logo => "M2 3h12M2 8h7M2 13h12M12 6.5l1.5 1.5-1.5 1.5",
            Self::Tick => "M3 8.5l3.5 3.5 6.5-8",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Undo => "M5.5 3l-3 3 3 3M2.5 6h7.5a3.5 3.5 0 010 7h-3",
            Self::Redo => "M10.5 3l3 3-3 3M13.5 6h-7.5a3.5 3.5 0 000 7h3",
            Self::Clock => "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11M8 5v3l2 1.5",
            Self::Dash => "M4.5 8h7",
            Self::Question => "M5 5.5a3 3 0 114.3 2.7c-.9.4-1.3 1-1.3 2M8 13.3v.2",
            Self::Link => "M6.5 9.5l3-3M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1",
            Self::Download => "M8 2v8M4.5 7l3.5 3.5 3.5-3.5M3 13.5h10",
            Self::Down => "M4 6l4 4 4-4",
            Self::Left => "M10 3.5l-4.5 4.5 4.5 4.5",
            Self::Right => "M6 3.5l4.5 4.5-4.5 4.5",
            Self::Play => "M5 3l8 5-8 5z",
            Self::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Self::Bolt => "M9 2l-5 7h4l-1 5 5-7h-4z",
            Self::Lock => "M3.5 7.5h9v6h-9zM5.5 7.5v-2.5a2.5 2.5 0 015 0v2.5",
            Self::Plus => "M8 3.5v9M3.5 8h9",
            Self::Edit => "M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4l2.5 2.5",
            Self::Copy => "M5.5 5.5h8v8h-8zM10.5 2.5h-8v8",
            Self::End => "M4 3.5l4.5 4.5-4.5 4.5M12 3.5v9",
        };
        html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
    }
}
