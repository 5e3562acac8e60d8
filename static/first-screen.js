// Shows a first visit the example's result, as `scripts/prerender.js` rendered it, until the application has the same.
//
// Input to that static copy is queued, and is dispatched again to the corresponding elements of the application.

const QUEUED_EVENT_TYPES = ["click", "keydown", "input", "change", "dragover", "drop"];

/** Shows `text` above the page, in place of the previous text. @param {string} text @param {"status" | "alert"} role */
function showMessage(text, role) {
  const message = Object.assign(document.createElement("p"), { id: "boot-message", textContent: text, role });
  document.getElementById(message.id)?.remove();
  document.body.append(message);
}

/** A reload or a history entry may stand for a stored draft, even if the URL has no fragment. */
function isFirstVisit() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return !location.hash && history.state === null && navigation?.type !== "reload";
}

/**
 * Returns a function that repeats `event` on another element, or `undefined` if the browser's own handling is all it needs.
 *
 * @param {Event} event
 * @returns {((target: any) => void) | undefined}
 */
function captureEvent(event) {
  const source = /** @type {any} */ (event.target);
  if (event instanceof DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type !== "drop") return;
    // The event's own data is readable only during its dispatch.
    const dataTransfer = new DataTransfer();
    for (const file of event.dataTransfer.files) dataTransfer.items.add(file);
    return () => dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }
  if (event instanceof KeyboardEvent) {
    if (["Tab", "Shift", "Control", "Alt", "Meta"].includes(event.key)) return;
    return (target) => target.dispatchEvent(new KeyboardEvent(event.type, event));
  }
  const isToggle = source.matches("[type=checkbox], [type=radio]");
  if (event instanceof MouseEvent) {
    // A label clicks its control, and any control but a toggle has its own input event.
    if (!isToggle && source.closest("a, input, label, select, textarea")) return;
    return (target) => target.dispatchEvent(new MouseEvent(event.type, event));
  }
  if (isToggle) return;
  const property = source.type === "file" ? "files" : "value";
  const value = source[property];
  return (target) => {
    target[property] = value;
    target.dispatchEvent(new (event.type === "input" ? InputEvent : Event)(event.type, { bubbles: true }));
  };
}

/**
 * Replaces `root` with the static copy, if this is a first visit and the build has one.
 *
 * Returns a function that puts `root` back, to be called once the application has rendered into it.
 *
 * @param {HTMLElement} root
 * @param {() => Promise<void>} waitUntilIdle
 */
// biome-ignore lint/correctness/noUnusedVariables: boot.js calls it.
function showFirstScreen(root, waitUntilIdle) {
  const template = /** @type {HTMLTemplateElement | null} */ (document.getElementById("first-screen"));
  const copy = template?.content.firstElementChild;
  if (!copy || !isFirstVisit()) return;
  root.replaceWith(copy);

  /** @type {{ source: any, isClick: boolean, repeat: (target: any) => void }[]} */
  const queue = [];
  /** The application's element for each of the copy's. @type {Map<Element, any>} */
  const counterparts = new Map();
  const listeners = new AbortController();
  const options = { capture: true, signal: listeners.signal };
  let isPointerDown = false;

  /** @param {Event} event */
  function enqueueEvent(event) {
    // The application listens on the window before it is shown.
    event.stopImmediatePropagation();
    const repeat = captureEvent(event);
    if (!repeat) return;
    queue.push({ source: event.target, isClick: event.type === "click", repeat });
    if (!document.getElementById("boot-message")) {
      showMessage("Starting dryload. Your input will be applied in a moment.", "status");
    }
  }

  /** @param {Element} source @param {Element | undefined} target */
  function matchElements(source, target) {
    if (source.localName !== target?.localName) return;
    counterparts.set(source, target);
    for (const [index, child] of [...source.children].entries()) matchElements(child, target.children[index]);
  }

  async function replayQueue() {
    let isComplete = true;
    for (const [index, { source, isClick, repeat }] of queue.splice(0).entries()) {
      // An earlier input may disable, remove or relabel a button.
      if (isClick && index > 0) await waitUntilIdle();
      const target = copy?.contains(source) ? counterparts.get(source) : source;
      const getLabel = (/** @type {Element} */ element) => element.closest("button")?.textContent;
      if (target?.isConnected && (!isClick || getLabel(target) === getLabel(source))) repeat(target);
      else isComplete = false;
    }
    if (isComplete) return;
    showMessage("Some input from before dryload had started no longer applied. Please repeat it.", "alert");
    addEventListener("click", () => document.getElementById("boot-message")?.remove(), { once: true });
  }

  for (const type of QUEUED_EVENT_TYPES) addEventListener(type, enqueueEvent, options);
  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
    addEventListener(type, (event) => (isPointerDown = /** @type {PointerEvent} */ (event).buttons > 0), options);
  }
  // A file chooser may still be open when the copy is removed.
  for (const input of copy.querySelectorAll("[type=file]")) {
    input.addEventListener("change", (event) => captureEvent(event)?.(counterparts.get(input)));
  }

  /** @param {Element} copy */
  function restoreRoot(copy) {
    listeners.abort();
    document.querySelector("#boot-message[role=status]")?.remove();
    copy.replaceWith(root);
  }

  // A pasted link must not be shown the example's result.
  addEventListener("hashchange", () => restoreRoot(copy), options);

  return async () => {
    // A click needs the same element under its press and its release.
    while (isPointerDown && copy.isConnected) await waitUntilIdle();
    if (!copy.isConnected) return;
    matchElements(copy, root);
    const focused = /** @type {any} */ (document.activeElement);
    const scrollOffsets = [...counterparts].map(([source, target]) => [target, source.scrollLeft, source.scrollTop]);
    const { scrollX, scrollY } = window;
    restoreRoot(copy);
    scrollTo(scrollX, scrollY);
    for (const [target, left, top] of scrollOffsets) if (left || top) target.scrollTo(left, top);
    const target = counterparts.get(focused);
    target?.focus({ preventScroll: true });
    await replayQueue();
    if (typeof focused?.selectionStart === "number")
      target?.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  };
}
