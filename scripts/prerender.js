// Prints the page's DOM on a first visit, from the modules in dist/assets. `static/first-screen.js` shows it.

import { loadProgram, runPage } from "./headless-page.js";

const { root } = await runPage(loadProgram("dryload"), loadProgram("worker"), "");

// Yew sets the state of a control as properties, which HTML does not serialize.
for (const input of root.querySelectorAll("input")) {
  input.defaultValue = input.value;
  input.defaultChecked = input.checked;
}
for (const textarea of root.querySelectorAll("textarea")) textarea.defaultValue = textarea.value;
for (const option of [...root.querySelectorAll("option")].filter(({ selected }) => selected)) {
  option.defaultSelected = true;
}
root.toggleAttribute("data-prerendered");
process.stdout.write(root.outerHTML);
