// The script editor: CodeMirror, with the engine's results beside the statements. `src/script_editor/` drives it.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { PostgreSQL, SQLDialect } from "@codemirror/lang-sql";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { buildMarkSets, replaceMarks, statementMarks } from "./marks.js";
import { theme } from "./theme.js";

/** Marks a change that comes from the page, and so is not reported back to it. */
const isExternal = Annotation.define();

const KEYWORDS = `add all alter and apply as begin between by case check commit constraint copy create database default
  define delete distinct do drop else end exists foreign from function group having if import in index inner insert into is join key left
  like loading logoff logon merge multiset not null on or order primary references repeat returns rollback schema select set table then
  trigger truncate union unique update using values view when where with`.replaceAll(/\s+/g, " ");

/** Function bodies are code and not strings. PostgreSQL's own keywords include common column names, such as `id`. */
const language = SQLDialect.define({ ...PostgreSQL.spec, doubleDollarQuotedStrings: false, keywords: KEYWORDS });

class ScriptEditor {
  lineSeparator = "\n";

  /**
   * @param {HTMLElement} host
   * @param {string} label
   * @param {number} firstLine The number of the text's first line in its file.
   * @param {(text: string) => void} [onInput] Without it, the text is read-only.
   */
  constructor(host, label, firstLine, onInput) {
    // In a shadow root, CodeMirror uses constructed style sheets, which the Content-Security-Policy allows.
    const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
    this.lineOffset = firstLine - 1;
    this.view = new EditorView({
      parent: root,
      root,
      extensions: [
        lineNumbers({ formatNumber: (number) => String(number + this.lineOffset) }),
        statementMarks,
        history(),
        highlightActiveLine(),
        highlightSpecialChars(),
        highlightSelectionMatches(),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        language,
        theme,
        EditorState.readOnly.of(!onInput),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((transaction) => transaction.annotation(isExternal))) {
            onInput?.(state.doc.sliceString(0, undefined, this.lineSeparator));
          }
        }),
      ],
    });
    // The page's shortcuts see only the host, and would not know that this is a text field.
    this.view.dom.addEventListener("keydown", (event) => event.stopPropagation());
  }

  /** @param {string} text */
  setText(text) {
    const { state } = this.view;
    this.lineSeparator = text.includes("\r\n") ? "\r\n" : "\n";
    const insert = state.toText(text);
    if (insert.eq(state.doc)) return;
    this.view.dispatch({
      changes: { from: 0, to: state.doc.length, insert },
      selection: { anchor: Math.min(state.selection.main.head, insert.length) },
      annotations: [isExternal.of(true), Transaction.addToHistory.of(false)],
    });
  }

  /** @param {import("./marks.js").StatementMark[]} marks */
  setMarks(marks) {
    const shiftedMarks = marks.map((mark) => ({ ...mark, line: mark.line - this.lineOffset }));
    this.view.dispatch({ effects: replaceMarks.of(buildMarkSets(this.view.state, shiftedMarks)) });
  }

  /** Puts the cursor at a position, both parts of which count from 1. @param {number} line @param {number} column */
  revealPosition(line, column) {
    const { doc } = this.view.state;
    const { from, to } = doc.line(Math.max(1, Math.min(line - this.lineOffset, doc.lines)));
    const anchor = Math.min(from + column - 1, to);
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.view.focus();
  }

  destroy() {
    this.view.destroy();
  }
}

/** @param {ConstructorParameters<typeof ScriptEditor>} parameters */
export function createEditor(...parameters) {
  return new ScriptEditor(...parameters);
}
