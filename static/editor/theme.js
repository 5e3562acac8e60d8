// The editor's styles, in terms of the page's custom properties. Colour is kept for results.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const control = { border: "1px solid var(--edge)", background: "var(--surface)", color: "inherit" };

export const theme = [
  EditorView.theme({
    "&": { height: "100%", background: "var(--surface)", color: "var(--ink)" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { font: "var(--text-s) / 1.6 var(--mono)", containerType: "inline-size" },
    // A narrow host sets `--wraps` to 1 and `--white-space` to `pre-wrap`.
    ".cm-content": { caretColor: "var(--ink)", flexShrink: "var(--wraps, 0)", whiteSpace: "var(--white-space, pre)" },
    ".cm-gutters": { border: "none", background: "var(--sunken)", color: "var(--muted)" },
    ".cm-results": { width: "1.6em", textAlign: "center" },
    ".cm-activeLine": { background: "var(--sunken)" },
    ".cm-selectionMatch, .cm-searchMatch": { background: "var(--pending-wash)" },
    ".cm-searchMatch-selected": { outline: "1px solid var(--pending)" },
    ".cm-specialChar": { color: "var(--bad)" },
    ".cm-panels": { background: "var(--sunken)", color: "inherit", zIndex: "1" },
    ".cm-textfield, .cm-button": control,
    ".cm-panel.cm-search [name=close]": { color: "inherit" },
    ".cm-plain": { "--tone": "var(--muted)", "--wash": "var(--sunken)" },
    ".cm-success": { "--tone": "var(--stored)", "--wash": "var(--stored-wash)" },
    ".cm-warning": { "--tone": "var(--lost)", "--wash": "var(--lost-wash)" },
    ".cm-error": { "--tone": "var(--bad)", "--wash": "var(--bad-wash)" },
    ".cm-results span": { color: "var(--tone)" },
    ".cm-message": {
      // It wraps at the visible width, however long the script's lines are.
      boxSizing: "border-box",
      maxWidth: "calc(100cqw - 5em)",
      padding: "2px var(--s2)",
      borderLeft: "2px solid var(--tone)",
      background: "var(--wash)",
      color: "var(--tone)",
      fontFamily: "Inter, system-ui, sans-serif",
      overflowWrap: "anywhere",
      whiteSpace: "normal",
    },
    ".cm-culprit": { textDecoration: "underline wavy var(--bad) 1px", textUnderlineOffset: "3px" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, fontWeight: "600" },
      { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
      { tag: tags.string, color: "var(--pending)" },
    ]),
  ),
];
