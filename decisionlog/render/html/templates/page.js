"use strict";
// Search, filters and links. Rows' text reaches the page only through textContent.
(() => {
  const enlarged = document.getElementById("enlarged");
  enlarged.addEventListener("click", () => enlarged.close());
  addEventListener("click", (event) => {
    const picture = event.target.closest("button.picture")?.firstElementChild;
    if (!picture) return;
    enlarged.replaceChildren(picture.cloneNode());
    enlarged.showModal();
  });

  function goTo(node) {
    for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    node.scrollIntoView();
  }

  const contents = document.getElementById("contents");
  const headings = [...document.querySelectorAll("main h2")];
  contents.append(...headings.map((heading) => new Option(heading.textContent.trim())));
  contents.addEventListener("change", () => {
    goTo(headings[contents.selectedIndex - 1]);
    contents.selectedIndex = 0;
  });
  document.querySelector("nav").hidden = false;
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#file-'], a[href^='#finding-']");
    if (link) goTo(document.getElementById(link.hash.slice(1)));
  });

  const form = document.getElementById("filters");
  if (!form) return;
  const SCREENFUL = 200;
  const controls = form.elements;
  const rest = document.getElementById("rest");
  const cellsOf = (node) => [...node.querySelectorAll(".cell")];
  const textOf = (nodes) => [...nodes].map((node) => node.textContent).join("\n").toLowerCase();
  const sections = [...document.querySelectorAll(".findings > li:not(.alike), .file, .first-screen li")].map((node) => ({
    node, text: textOf([node]),
  }));
  const cards = [...document.querySelectorAll(".trail .row")].map((node) => ({
    ...node.dataset, node, urgent: "urgent" in node.dataset,
    text: textOf(node.querySelectorAll(":scope > summary, dd")),
  }));
  const { places, rows } = JSON.parse(document.getElementById("rows").textContent);
  const briefs = rows.map((cells) => {
    const [id, place, line, sign, outcome, state, urgent, time, phase, decision, why, cited, result] = cells;
    const text = [id, phase, decision, why, cited, result].join("\n").toLowerCase();
    return { ...places[place], id, line, sign, outcome, state, urgent, time, phase, decision, why, cited, result, text };
  });
  let waiting = [];
  let words = null;

  function highlight(node) {
    if (!words && !node.querySelector("mark")) return;
    for (const cell of cellsOf(node)) {
      const pieces = words ? cell.textContent.split(words) : [cell.textContent];
      cell.replaceChildren(...pieces.map((piece, index) => {
        return index % 2 ? Object.assign(document.createElement("mark"), { textContent: piece }) : piece;
      }));
    }
  }

  function drawBrief(row) {
    const node = document.getElementById("brief").content.firstElementChild.cloneNode(true);
    node.id = `row-${row.id}`;
    node.classList.add(row.state === "standing" ? row.outcome : "replaced");
    for (const name of ["sign", "phase", "decision", "result", "why", "cited", "id"]) {
      node.querySelector(`.${name}`).textContent = row[name];
    }
    node.querySelector("time").textContent = row.time;
    node.querySelector("a").href = `#${node.id}`;
    node.querySelector(".where").textContent = `${row.trail}:${row.line} · ${row.state}`;
    Object.assign(node.querySelector(".marking").dataset, { target: row.id, tree: row.tree, base: row.base });
    highlight(node);
    return node;
  }

  function drawMore() {
    rest.querySelector(".panel").append(...waiting.splice(0, SCREENFUL).map(drawBrief));
    rest.querySelector("#more").hidden = !waiting.length;
  }

  // The filters are for rows. Findings and diffs that have the words are listed as ways to get there.
  function listOtherMatches(terms) {
    const found = terms.length ? sections.filter(({ text }) => terms.every((term) => text.includes(term))) : [];
    const list = document.getElementById("elsewhere");
    list.hidden = !found.length;
    list.lastElementChild.replaceChildren(...found.slice(0, SCREENFUL).map(({ node }) => {
      const button = document.createElement("button");
      button.textContent = (node.querySelector("b, summary code") ?? node).textContent.trim().slice(0, 80);
      button.addEventListener("click", () => goTo(node));
      return button;
    }));
  }

  function countOutcomes(rows) {
    for (const box of form.querySelectorAll("[name=outcome]")) {
      box.nextElementSibling.textContent = rows.filter((row) => row.outcome === box.value).length;
    }
  }

  function narrow() {
    const wanted = new FormData(form);
    const terms = wanted.get("text").toLowerCase().split(/\s+/).filter(Boolean);
    const patterns = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    words = terms.length ? new RegExp(`(${patterns.join("|")})`, "i") : null;
    const outcomes = wanted.getAll("outcome");
    const matchesOtherFilters = (row) =>
      ["trail", "phase"].every((name) => !wanted.get(name) || row[name] === wanted.get(name)) &&
      (!wanted.has("urgent") || row.urgent) && (!wanted.has("standing") || row.state === "standing") &&
      terms.every((term) => row.text.includes(term));
    const matches = (row) => (!outcomes.length || outcomes.includes(row.outcome)) && matchesOtherFilters(row);
    countOutcomes([...cards, ...briefs].filter(matchesOtherFilters));
    listOtherMatches(terms);
    controls.clear.hidden = ![...wanted.values()].some(Boolean);
    for (const card of cards) {
      card.node.hidden = !matches(card);
      if (!card.node.hidden) highlight(card.node);
    }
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

  // Each entry of the browser's history keeps its filters, and the link that was followed from it.
  function remember(link = null) {
    const focus = [...document.querySelectorAll("a")].indexOf(link);
    history.replaceState({ filters: [...new FormData(form)], focus }, "");
  }

  function restore({ filters, focus }) {
    const isSame = JSON.stringify(filters) === JSON.stringify([...new FormData(form)]);
    const saved = new URLSearchParams(filters);
    for (const control of form.querySelectorAll("input, select")) {
      if (control.type === "checkbox") control.checked = saved.getAll(control.name).includes(control.value);
      else control.value = saved.get(control.name) ?? "";
    }
    if (!isSame) narrow();
    focusSoon(document.querySelectorAll("a")[focus]);
  }

  // The browser moves the focus itself, just after it reports a move in its history.
  function focusSoon(node) {
    setTimeout(() => node?.focus());
  }

  // A link to a row opens it, even if a filter hides it or it is not drawn yet.
  function reveal(hash, { keepFilters = false } = {}) {
    if (!hash.startsWith("#row-")) return;
    const find = () => document.getElementById(hash.slice(1));
    if (!keepFilters && (!find() || find().hidden)) {
      form.reset();
      narrow();
    }
    const index = find() ? -1 : waiting.findIndex((row) => `#row-${row.id}` === hash);
    if (index >= 0) rest.querySelector(".panel").prepend(drawBrief(waiting.splice(index, 1)[0]));
    const node = find();
    if (!node || node.hidden) return;
    node.open = true;
    focusSoon(node.querySelector("summary"));
    node.scrollIntoView();
    remember();
  }

  function barHeight() {
    return getComputedStyle(form).position === "sticky" ? form.offsetHeight : 0;
  }

  form.hidden = false;
  form.addEventListener("input", () => {
    narrow();
    remember();
  });
  controls.clear.addEventListener("click", () => {
    form.reset();
    narrow();
    remember();
    controls.text.focus();
  });
  document.getElementById("find").addEventListener("click", () => {
    goTo(form.previousElementSibling);
    controls.text.focus();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("more")?.addEventListener("click", drawMore);
  new ResizeObserver(() => document.body.style.setProperty("--bar", `${barHeight()}px`)).observe(form);
  addEventListener("popstate", () => (history.state ? restore(history.state) : reveal(location.hash)));
  addEventListener("pageshow", () => history.state && restore(history.state));
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link) return;
    remember(link);
    if (link.getAttribute("href") === location.hash) reveal(location.hash);
  });
  addEventListener("focusin", (event) => {
    if (!event.target.closest(".row")) return;
    // Browsers scroll to the focus after this event, and take no account of a sticky bar.
    requestAnimationFrame(() => {
      const covered = form.getBoundingClientRect().bottom + 8 - event.target.getBoundingClientRect().top;
      if (barHeight() && covered > 0 && event.target.matches(":focus-visible")) scrollBy(0, -covered);
    });
  });
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input:not([type=checkbox]), textarea")) {
      event.preventDefault();
      controls.text.focus();
    }
  });
  narrow();
  if (history.state) restore(history.state);
  reveal(location.hash, { keepFilters: Boolean(history.state) });
})();
