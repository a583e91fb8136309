"use strict";
// Marks and sign-offs, which the page cannot save, as commands to paste into a shell.
(() => {
  const section = document.getElementById("review");
  if (!section) return;
  const commands = document.getElementById("commands");
  const jump = document.getElementById("jump");
  const choices = new Map();

  // Between single quotes a shell reads nothing. Quotes and backslashes go outside them, where fish agrees.
  function quoted(text) {
    const oneLine = text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, " ");
    return /^[\w./:@+-]+$/.test(oneLine) ? oneLine : `'${oneLine.replace(/['\\]/g, "'\\$&'")}'`;
  }

  function command({ target, tree, base, content, word, note }) {
    const words = ["declog"];
    if (tree) words.push("-C", quoted(tree));
    words.push(content ? "sign-off" : "mark", quoted(target.startsWith("-") ? `./${target}` : target), word);
    if (note.trim()) words.push(`--note=${quoted(note.trim())}`);
    if (base) words.push(`--base=${quoted(base)}`);
    if (content) words.push(`--content=${quoted(content)}`, "--yes");
    return words.join(" ");
  }

  function keyOf(place) {
    return `${place.dataset.tree}\n${place.dataset.target}`;
  }

  function draw(place) {
    const choice = choices.get(keyOf(place));
    for (const button of place.querySelectorAll("button")) button.ariaPressed = button.value === choice?.word;
    const note = place.querySelector("input");
    note.hidden = !choice;
    if (note !== document.activeElement) note.value = choice?.note ?? "";
  }

  function update() {
    document.querySelectorAll(".marking:not(:empty)").forEach(draw);
    const all = [...choices.values()];
    commands.value = [...all.filter((each) => !each.content), ...all.filter((each) => each.content)].map(command).join("\n");
    commands.rows = Math.min(Math.max(all.length + 1, 3), 12);
    jump.hidden = !all.length;
    jump.textContent = `${all.length} to save`;
    document.getElementById("copied").textContent = "";
  }

  function fill(scope) {
    for (const place of scope.querySelectorAll(".marking:empty")) {
      place.append(document.getElementById(place.dataset.content ? "signing-off" : "marking").content.cloneNode(true));
      draw(place);
    }
  }

  addEventListener("click", (event) => {
    const button = event.target.closest(".marking button");
    if (!button) return;
    const place = button.closest(".marking");
    const earlier = choices.get(keyOf(place));
    if (earlier?.word === button.value) choices.delete(keyOf(place));
    else choices.set(keyOf(place), { ...place.dataset, word: button.value, note: earlier?.note ?? "" });
    update();
    if (["flag", "reject"].includes(button.value)) place.querySelector("input").focus();
  });
  addEventListener("input", (event) => {
    const place = event.target.closest(".marking");
    if (!place) return;
    choices.get(keyOf(place)).note = event.target.value;
    update();
  });
  addEventListener("toggle", (event) => event.target.open && fill(event.target), true);
  document.getElementById("copy").addEventListener("click", async () => {
    commands.select();
    const said = document.getElementById("copied");
    try {
      await navigator.clipboard.writeText(commands.value);
      said.textContent = "Copied. Paste them in the project's root folder.";
    } catch {
      said.textContent = "They are selected. Copy them with your keyboard.";
    }
  });

  section.hidden = false;
  document.querySelectorAll(".findings, #review, .row[open]").forEach(fill);
  update();
})();
