"use strict";
// Search and filters. Rows' text reaches the page only through textContent.
(() => {
  const form = document.getElementById("filters");
  if (!form) return;
  const SCREENFUL = 200;
  const controls = form.elements;
  const rest = document.getElementById("rest");
  const cards = [...document.querySelectorAll(".trail .row")].map((node) => ({
    ...node.dataset, node, urgent: "urgent" in node.dataset, text: node.textContent.toLowerCase(),
  }));
  const briefs = JSON.parse(document.getElementById("rows").textContent).map((cells) => {
    const [id, sign, outcome, state, urgent, time, phase, decision, why, cited, result, where] = cells;
    const text = [id, time, phase, decision, why, cited, result, where].join("\n").toLowerCase();
    return { id, sign, outcome, state, urgent, time, phase, decision, why, cited, result, where, text };
  });
  let waiting = [];

  function drawMore() {
    for (const row of waiting.splice(0, SCREENFUL)) {
      const node = document.getElementById("brief").content.firstElementChild.cloneNode(true);
      node.classList.add(row.state === "standing" ? row.outcome : "replaced");
      for (const name of ["sign", "phase", "decision", "result", "why", "cited"]) {
        node.querySelector(`.${name}`).textContent = row[name];
      }
      node.querySelector("time").textContent = row.time;
      node.querySelector(".where").textContent = `${row.id} · ${row.where} · ${row.state}`;
      rest.querySelector(".panel").append(node);
    }
    rest.querySelector("button").hidden = !waiting.length;
  }

  function narrow() {
    const terms = controls.text.value.toLowerCase().split(/\s+/).filter(Boolean);
    const [outcome, phase] = [controls.outcome.value, controls.phase.value];
    const [urgent, standing] = [controls.urgent.checked, controls.standing.checked];
    const matches = (row) =>
      (!outcome || row.outcome === outcome) && (!phase || row.phase === phase) &&
      (!urgent || row.urgent) && (!standing || row.state === "standing") &&
      terms.every((term) => row.text.includes(term));
    for (const card of cards) card.node.hidden = !matches(card);
    for (const trail of document.querySelectorAll(".trail")) trail.hidden = !trail.querySelector(".row:not([hidden])");
    waiting = briefs.filter(matches);
    const shown = cards.filter((card) => !card.node.hidden).length + waiting.length;
    const all = cards.length + briefs.length;
    controls.tally.value = `${shown.toLocaleString("en")} of ${all.toLocaleString("en")}`;
    document.getElementById("nothing").hidden = shown > 0;
    if (rest) {
      rest.hidden = !waiting.length;
      rest.querySelector(".panel").replaceChildren();
      drawMore();
    }
  }

  // A link to a row opens it, even if a filter hides it or it is not drawn yet.
  function reveal(hash) {
    if (!hash.startsWith("#row-")) return;
    let node = document.getElementById(hash.slice(1));
    if (!node || node.hidden) {
      form.reset();
      controls.text.value = node ? "" : hash.slice("#row-".length);
      narrow();
      node ??= rest?.querySelector(".row");
    }
    if (node) node.open = true;
    (node ?? form).scrollIntoView();
  }

  form.hidden = false;
  form.addEventListener("input", narrow);
  form.addEventListener("submit", (event) => event.preventDefault());
  rest?.querySelector("button").addEventListener("click", drawMore);
  addEventListener("hashchange", () => reveal(location.hash));
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") === location.hash) reveal(location.hash);
  });
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== controls.text) {
      event.preventDefault();
      controls.text.focus();
    }
  });
  narrow();
  reveal(location.hash);
})();
