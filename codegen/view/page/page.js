// The script of the page that `wick explain` writes. Text from the snippet is only ever set as `textContent` or as an
// attribute's value, so it cannot become markup. The data, which explain.cpp writes, has:
//
//   files    [{name, lines}]                    the snippet, then its headers
//   places   [[file, line]]                     the lines that something came from; a "place" is an index into this
//   rows     [[text, place, op, isBackward]]    every distinct row of a graph's text
//   stages   [{kind, name, about, nodes, cut, rows, picture}]
//   emitted  {name, skipped, wouldFold, lines: [[text, places]]}
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const state = { file: 0, line: null, stage: 0 };
const placeNumbers = new Map(data.places.map(([file, line], place) => [`${file}:${line}`, place]));
const placesOf = new WeakMap();  // of each row and box

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const placeAt = (file, line) => placeNumbers.get(`${file}:${line}`);
const chosenPlace = () => placeAt(state.file, state.line);

function element(tag, className, text) {
  const made = document.createElement(tag);
  made.className = className;
  made.textContent = text;
  return made;
}

function button(className, text, action) {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

// Listings.

function listingRow(margin, text, places) {
  const row = element("div", places.length > 0 ? "row linked" : "row", text);
  row.dataset.margin = margin;
  placesOf.set(row, places);
  return row;
}

function codeRow(number, text, places) {
  const row = listingRow(number, text, places);
  row.classList.toggle("comment", text.trimStart().startsWith("//"));
  return row;
}

function fill(listing, rows, notice) {
  const holder = element("div", "rows", "");
  let margin = 0;
  for (const row of rows) {
    holder.append(row);
    margin = Math.max(margin, row.dataset.margin.length);
  }
  holder.style.setProperty("--margin", `${Math.min(margin, 30) + 3}ch`);
  listing.replaceChildren(holder, element("p", "notice", notice));
}

/** Scrolls a pane so that a row or a box is near its top, unless it can be seen already. */
function reveal(pane, target, always = false) {
  if (!target) return;
  const outer = pane.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  if (always || inner.top < outer.top || inner.bottom > outer.top + pane.clientHeight)
    pane.scrollTop += inner.top - outer.top - Math.min(54, pane.clientHeight / 4);
  if (pane.id === "picture") pane.scrollLeft += inner.left - outer.left - (pane.clientWidth - inner.width) / 2;
}

/** Goes to the next run of elements that match, and from the last to the first. */
function revealNext(pane, selector) {
  const starts = [...pane.querySelectorAll(selector)]
    .filter((each) => each.matches(".node") || !each.previousElementSibling?.matches(selector));
  const limit = pane.getBoundingClientRect().top + 56;
  const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
  starts.sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top);
  reveal(pane, starts.find((each) => !atEnd && each.getBoundingClientRect().top > limit) ?? starts[0], true);
}

// The snippet.

function showFile() {
  const lines = data.files[state.file].lines;
  const unread = data.places.filter(([file, line]) => file === state.file && line > lines.length).map(([, line]) => line);
  const numbers = [...lines.keys()].map((index) => index + 1).concat(unread.sort((a, b) => a - b));
  const rows = numbers.map((line) => {
    const place = placeAt(state.file, line);
    const row = codeRow(line, lines[line - 1] ?? "…", place === undefined ? [] : [place]);
    row.id = `line-${line}`;
    row.setAttribute("role", "option");
    return row;
  });
  const cut = lines.length === data.mostRows;
  fill(byId("snippet"), rows, cut ? `Only the first ${counted(data.mostRows, "line")} have their text.`
    : unread.length > 0 ? "The text of this file is not in the page. These are the lines that nodes name." : "");
  [...byId("files").children].forEach((tab, file) => tab.setAttribute("aria-pressed", file === state.file));
}

// The graph.

/** A stage's rows, as [row, mark], with those that the stage before had and it has not. */
function compared(before, after) {
  const positions = new Map(before.map((row, position) => [row, position]));
  const kept = new Set(after);
  const merged = [];
  let next = 0;
  const passRemoved = () => {
    for (; next < before.length && !kept.has(before[next]); ++next) merged.push([before[next], "removed"]);
  };
  for (const row of after) {
    passRemoved();
    for (; next <= (positions.get(row) ?? -1); ++next)
      if (!kept.has(before[next])) merged.push([before[next], "removed"]);
    merged.push([row, positions.has(row) ? "" : "added"]);
  }
  for (; next < before.length; ++next) if (!kept.has(before[next])) merged.push([before[next], "removed"]);
  return merged;
}

function changesNothing(index) {
  const [before, after] = [data.stages[index - 1], data.stages[index]];
  return after.kind === "pass" && before.nodes === after.nodes && String(before.rows) === String(after.rows);
}

function outcomeOf(index) {
  const stage = data.stages[index];
  if (stage.kind !== "pass") return `${counted(stage.nodes, "node")}.`;
  const among = stage.cut ? " among the rows listed" : "";
  if (changesNothing(index)) return `It changed nothing${among}.`;
  const before = data.stages[index - 1];
  const marks = compared(before.rows, stage.rows).map(([, mark]) => mark);
  const [removed, added] = ["removed", "added"].map((wanted) => marks.filter((mark) => mark === wanted).length);
  const rows = removed + added > 0 ? `${counted(removed, "row")} removed (−) and ${added.toLocaleString("en")} added (+)` : "no row removed or added";
  return `From ${before.nodes.toLocaleString("en")} to ${counted(stage.nodes, "node")}: ${rows}${among}.`;
}

function graphRow([number, mark], marking) {
  const [text, place, op, isBackward] = data.rows[number];
  const [file, line] = data.places[place] ?? [0, ""];
  const sign = !marking ? "" : mark === "added" ? "+ " : mark === "removed" ? "− " : "  ";
  const where = file === 0 ? String(line).padStart(3) : `${data.files[file].name}:${line}`;
  const row = listingRow(`${sign}${where} ${op}`, text, place < 0 ? [] : [place]);
  if (isBackward) row.classList.add("backward");
  if (mark) row.classList.add(mark);
  return row;
}

function showPicture(picture) {
  if (picture.missing) {
    byId("picture").replaceChildren(element("p", "notice", `There is no picture: ${picture.missing}`));
    return;
  }
  const svg = new DOMParser().parseFromString(picture.svg, "image/svg+xml").documentElement;
  for (const title of svg.querySelectorAll("title")) title.remove();  // Graphviz's own names, which would be tooltips
  byId("picture").replaceChildren(svg);
  picture.boxes.forEach((places, index) => {
    const box = byId(`box${index}`);
    placesOf.set(box, places);
    box.parentNode.append(box);  // in the order of the program, as rows are
  });
}

const graphPane = () => byId(byId("picture").hidden ? "graph" : "picture");

function showStage() {
  const stage = data.stages[state.stage];
  const isPass = stage.kind === "pass";
  const marking = isPass && byId("changes").checked;
  const drawing = !isPass && byId("draw").checked;
  [...byId("stages").children].forEach((tab, index) => tab.setAttribute("aria-pressed", index === state.stage));
  byId("about").textContent = stage.about;
  byId("outcome").textContent = outcomeOf(state.stage) + (stage.cut ? ` Only the first ${counted(data.mostRows, "row")} are listed.` : "");
  byId("changes-label").hidden = byId("next-change").hidden = !isPass;
  byId("next-change").disabled = !marking || changesNothing(state.stage);
  byId("draw-label").hidden = isPass;
  byId("fit-label").hidden = byId("picture").hidden = !drawing;
  byId("graph").hidden = drawing;
  document.querySelector("main").classList.toggle("drawing", drawing);
  if (drawing) {
    showPicture(stage.picture);
  } else {
    const rows = marking ? compared(data.stages[state.stage - 1].rows, stage.rows) : stage.rows.map((row) => [row, ""]);
    fill(byId("graph"), rows.map((row) => graphRow(row, marking)), stage.cut ? "The rest is left out. wick opt prints it all." : "");
  }
  highlight(graphPane());
  // Of a pass, show what it did to the chosen line, or else the line, or else what it did.
  const wanted = [".hit:is(.added, .removed)", ".hit", ".added, .removed", "#box0"];
  reveal(graphPane(), wanted.map((selector) => graphPane().querySelector(selector)).find(Boolean));
  byId("next-node").disabled = !graphPane().querySelector(".hit");
}

// The emitted source.

function showEmitted() {
  const { name, skipped, wouldFold, lines } = data.emitted;
  const rows = lines.map(([text, places], index) => codeRow(skipped + index + 1, text, places));
  fill(byId("emitted"), rows, "");
  byId("emitted-name").textContent = `${name}, ${counted(skipped + lines.length, "line")}`;
  byId("emitted-about").textContent = "First the runtime, then the kernels, then main. A kernel belongs to every line that was fused into it." +
    (wouldFold ? " wick emit folds a program this long; here each step is written out." : "") +
    (skipped > 0 ? ` The first ${counted(skipped, "line")} are left out.` : "");
  reveal(byId("emitted"), rows.find((row) => row.textContent.startsWith("int main(")), true);
}

// Choosing a line.

function highlight(pane) {
  const place = chosenPlace();
  for (const each of pane.querySelectorAll(".row, .node")) each.classList.toggle("hit", placesOf.get(each).includes(place));
}

function showCounts() {
  const place = chosenPlace();
  const chosen = state.line !== null;
  const counts = data.stages.map((stage) => stage.rows.filter((row) => data.rows[row][1] === place).length);
  const emitted = data.emitted.lines.filter(([, places]) => places.includes(place)).length;
  [...byId("stages").children].forEach((tab, index) => { tab.lastChild.textContent = chosen ? counts[index] : ""; });
  byId("emitted-count").textContent = chosen ? emitted : "";
  byId("next-emitted").disabled = emitted === 0;
  byId("next-node").disabled = !graphPane().querySelector(".hit");
  const last = counts.length > 2 ? `, ${counts.at(-1)} once optimised` : "";
  byId("chosen").textContent = !chosen ? "Choose a line of the snippet to see what it became."
    : place === undefined ? `Line ${state.line} recorded nothing itself. If it calls a function of yours, see that function's lines.`
    : `Line ${state.line} became ${counted(counts[0], "row")} of the recorded graph, ${counts[1]} once differentiated${last}, and ${counted(emitted, "emitted line")}.`;
}

/** `from` is the pane that was clicked, which stays where it is. */
function choose(file, line, from = null) {
  const otherFile = file !== state.file;
  Object.assign(state, { file, line });
  if (otherFile) showFile();
  for (const row of byId("snippet").querySelectorAll(".row")) {
    row.classList.toggle("hit", row.id === `line-${line}`);
    row.setAttribute("aria-selected", row.id === `line-${line}`);
  }
  byId("snippet").setAttribute("aria-activedescendant", line === null ? "" : `line-${line}`);
  document.body.classList.toggle("only", byId("only").checked && line !== null);
  highlight(graphPane());
  highlight(byId("emitted"));
  showCounts();
  // A line's first paragraph in main says more than the kernels and arrays that come before it.
  const paragraph = [...byId("emitted").querySelectorAll(".hit.comment")].find((row) => /^ +\/\/ .*:\d+(, backward)?$/.test(row.textContent));
  for (const pane of [byId("snippet"), graphPane(), byId("emitted")]) {
    const target = pane.id === "emitted" && !byId("only").checked ? paragraph : null;
    if (pane !== from) reveal(pane, target ?? pane.querySelector(".hit"));
  }
}

function chooseNext(step) {
  const lines = data.places.filter(([file]) => file === state.file).map(([, line]) => line).sort((a, b) => step * (a - b));
  const next = lines.find((line) => state.line === null || step * (line - state.line) > 0);
  if (next !== undefined) choose(state.file, next);
}

function chooseStage(index) {
  state.stage = Math.max(0, Math.min(index, data.stages.length - 1));
  showStage();
}

/** Clicking again goes on to the next of the lines that a kernel or a box came from. */
function followBack(event) {
  const places = placesOf.get(event.target.closest(".row, .node")) ?? [];
  if (places.length > 0) choose(...data.places[places[(places.indexOf(chosenPlace()) + 1) % places.length]], event.currentTarget);
}

function handleKey(event) {
  const scrolls = event.target.closest?.("#graph, #picture, #emitted") && event.key !== "Escape";
  const action = {
    ArrowUp: () => chooseNext(-1),
    ArrowDown: () => chooseNext(1),
    ArrowLeft: () => chooseStage(state.stage - 1),
    ArrowRight: () => chooseStage(state.stage + 1),
    Escape: () => choose(state.file, null),
  }[event.key];
  if (!action || scrolls || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  action();
}

function start() {
  document.title = byId("title").textContent = `${data.files[0].name} explained`;
  data.files.forEach(({ name }, file) => byId("files").append(button("", name, () => choose(file, null))));
  data.stages.forEach(({ kind, name }, index) => {
    const tab = button(changesNothing(index) ? "pass idle" : kind, name, () => chooseStage(index));
    if (changesNothing(index)) tab.title = "This pass changed nothing";
    tab.append(element("span", "count", ""));
    byId("stages").append(tab);
  });
  byId("snippet").addEventListener("click", (event) => {
    const row = event.target.closest(".row");
    if (row) choose(state.file, Number(row.dataset.margin), byId("snippet"));
  });
  for (const id of ["graph", "picture", "emitted"]) byId(id).addEventListener("click", followBack);
  for (const id of ["changes", "draw"]) byId(id).addEventListener("change", showStage);
  byId("fit").addEventListener("change", () => byId("picture").classList.toggle("fit", byId("fit").checked));
  byId("only").addEventListener("change", () => choose(state.file, state.line));
  byId("next-change").addEventListener("click", () => revealNext(byId("graph"), ".added, .removed"));
  byId("next-node").addEventListener("click", () => revealNext(graphPane(), ".hit"));
  byId("next-emitted").addEventListener("click", () => revealNext(byId("emitted"), ".hit"));
  document.addEventListener("keydown", handleKey);
  showFile();
  showStage();
  showCounts();
  showEmitted();
}

start();
