"use strict";
// Marks and sign-offs, which the page cannot save, as commands to paste into a shell.
(() => {
  const section = document.getElementById("review");
  if (!section) return;
  const commands = document.getElementById("commands");
  const jump = document.getElementById("jump");
  // Every page opened from disk may share one store, and a rebuilt page must not offer marks on what has changed.
  const shelf = `declog ${location.pathname} ${section.dataset.edition}`;
  let choices = load();
  let isKept = true;

  function load() {
    try {
      return new Map(JSON.parse(localStorage.getItem(shelf)));
    } catch {
      return new Map();
    }
  }

  function keep() {
    try {
      localStorage.setItem(shelf, JSON.stringify([...choices]));
      isKept = true;
    } catch {
      isKept = false;
    }
  }

  // A choice that was taken back has no word. It stays for the sake of its note.
  function chosen() {
    return [...choices.values()].filter((each) => each.word);
  }

  // A flag is withdrawn before a mark on its row can replace it, and a sign-off covers the marks before it.
  function turn(choice) {
    if (choice.content) return 2;
    return choice.kind === "flag" ? 0 : 1;
  }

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
    note.hidden = !choice?.word;
    if (note !== document.activeElement) note.value = choice?.note ?? "";
  }

  function update() {
    document.querySelectorAll(".marking:not(:empty)").forEach(draw);
    const all = chosen().sort((one, other) => turn(one) - turn(other));
    commands.value = all.map(command).join("\n");
    commands.rows = Math.min(Math.max(all.length + 1, 3), 12);
    jump.textContent = all.length ? `${all.length} to save` : "Sign off";
    document.getElementById("copied").textContent = "";
  }

  function fill(scope) {
    for (const place of scope.querySelectorAll(".marking:empty")) {
      place.append(document.getElementById(`${place.dataset.kind ?? "mark"}-buttons`).content.cloneNode(true));
      draw(place);
    }
  }

  addEventListener("click", (event) => {
    const button = event.target.closest(".marking button");
    if (!button) return;
    const place = button.closest(".marking");
    const earlier = choices.get(keyOf(place));
    const word = earlier?.word === button.value ? "" : button.value;
    choices.set(keyOf(place), { ...place.dataset, word, note: earlier?.note ?? "" });
    keep();
    update();
    if (["flag", "reject"].includes(word)) place.querySelector("input").focus();
  });
  addEventListener("input", (event) => {
    const place = event.target.closest(".marking");
    if (!place) return;
    choices.get(keyOf(place)).note = event.target.value;
    keep();
    update();
  });
  addEventListener("storage", (event) => {
    if (event.key !== shelf) return;
    choices = load();
    update();
  });
  addEventListener("beforeunload", (event) => {
    if (!isKept && chosen().length) event.preventDefault();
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
