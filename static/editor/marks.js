// Shows each statement's result: a symbol in the gutter, a problem's text below its line, and an underline at its position.

import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";

/**
 * The protocol's `StatementMark`.
 *
 * @typedef {object} StatementMark
 * @property {number} line
 * @property {{ start: number, end: number }} [columns]
 * @property {keyof typeof LEVELS} level
 * @property {string} text
 * @property {boolean} is_load
 */

/** In ascending order of severity. */
const LEVELS = {
  Plain: { symbol: "–", className: "cm-plain" },
  Success: { symbol: "✓", className: "cm-success" },
  Warning: { symbol: "?", className: "cm-warning" },
  Error: { symbol: "✕", className: "cm-error" },
};

/** @param {string} tagName @param {Partial<HTMLElement>} properties */
function createElement(tagName, properties) {
  return Object.assign(document.createElement(tagName), properties);
}

class ResultMarker extends GutterMarker {
  /** @param {StatementMark[]} marks Those of one line. */
  constructor(marks) {
    super();
    this.marks = marks;
  }

  toDOM() {
    const levels = /** @type {StatementMark["level"][]} */ (Object.keys(LEVELS));
    const level = levels.findLast((level) => this.marks.some((mark) => mark.level === level)) ?? "Plain";
    const title = this.marks.map(({ text }) => text).join("\n");
    return createElement("span", { className: LEVELS[level].className, textContent: LEVELS[level].symbol, title });
  }
}

class MessageWidget extends WidgetType {
  /** @param {StatementMark} mark */
  constructor(mark) {
    super();
    this.mark = mark;
  }

  /** @param {MessageWidget} other */
  eq({ mark }) {
    return mark.text === this.mark.text && mark.level === this.mark.level;
  }

  toDOM() {
    const { symbol, className } = LEVELS[this.mark.level];
    return createElement("div", { className: `cm-message ${className}`, textContent: `${symbol} ${this.mark.text}` });
  }
}

/** @typedef {{ markers: RangeSet<GutterMarker>, decorations: RangeSet<Decoration> }} MarkSets */

/** @type {import("@codemirror/state").StateEffectType<MarkSets>} */
export const replaceMarks = StateEffect.define();

/** The marks follow the text while it is edited, until the next run replaces them. */
const marksField = StateField.define({
  create: () => /** @type {MarkSets} */ ({ markers: RangeSet.empty, decorations: RangeSet.empty }),
  update: ({ markers, decorations }, { changes, effects }) =>
    effects.find((effect) => effect.is(replaceMarks))?.value ?? {
      markers: markers.map(changes),
      decorations: decorations.map(changes),
    },
  provide: (field) => EditorView.decorations.from(field, ({ decorations }) => decorations),
});

export const statementMarks = [
  marksField,
  gutter({ class: "cm-results", markers: ({ state }) => state.field(marksField).markers }),
];

/** The engine counts columns in code points. @param {import("@codemirror/state").Line} line @param {StatementMark} mark */
function findRange({ from, text }, { columns }) {
  if (!columns) return [from + text.length - text.trimStart().length, from + text.trimEnd().length];
  const [start, end] = [columns.start, columns.end].map((column) => [...text].slice(0, column - 1).join("").length);
  const tokenLength = text.slice(start).match(/^([\p{L}\p{N}_]+|.)/u)?.[0].length ?? 0;
  return [from + start, from + (end > start ? end : start + tokenLength)];
}

/** @param {import("@codemirror/state").EditorState} state @param {StatementMark[]} marks @returns {MarkSets} */
export function buildMarkSets({ doc }, marks) {
  const markers = [];
  const decorations = [];
  for (const [number, lineMarks] of Map.groupBy(marks, ({ line }) => line)) {
    if (number < 1 || number > doc.lines) continue;
    const line = doc.line(number);
    markers.push(new ResultMarker(lineMarks).range(line.from));
    for (const mark of lineMarks) {
      if (mark.is_load || mark.level === "Error" || mark.level === "Warning") {
        decorations.push(Decoration.widget({ widget: new MessageWidget(mark), block: true, side: 1 }).range(line.to));
      }
      const [from, to] = mark.level === "Error" && !mark.is_load ? findRange(line, mark) : [0, 0];
      if (from < to) decorations.push(Decoration.mark({ class: "cm-culprit" }).range(from, to));
    }
  }
  return { markers: RangeSet.of(markers, true), decorations: RangeSet.of(decorations, true) };
}
