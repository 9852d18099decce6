// Filters the table, and shows a covered file when it is opened. Users' text goes into the page only as textContent.
"use strict";

const MOST_OPENED = 10;
const byId = (id) => document.getElementById(id);

const operators = [...document.querySelectorAll(".operator")].map((element) => ({
  element,
  wasOpen: element.open,
  words: element.dataset.words.toLowerCase(),
  tests: [...element.querySelectorAll(".test")].map((test) => {
    const cells = [...(test.querySelector("summary") ?? test).children].slice(0, 3);
    const words = [element.dataset.words, test.dataset.kernels, ...cells.map((cell) => cell.textContent)];
    return { element: test, words: words.join(" ").toLowerCase(), ...test.dataset };
  }),
}));

function filter() {
  const words = byId("words").value.toLowerCase().split(/\s+/).filter(Boolean);
  const verdicts = byId("verdict").value.split(",").filter(Boolean);
  const kind = byId("kind").value;
  const fits = (item) =>
    words.every((word) => item.words.includes(word)) &&
    (!verdicts.length || verdicts.includes(item.verdict ?? "skipped")) &&
    (!kind || item.kind === kind);

  let count = 0;
  for (const operator of operators) {
    for (const test of operator.tests) test.element.hidden = !fits(test);
    const fitting = operator.tests.filter((test) => !test.element.hidden).length;
    operator.element.hidden = operator.tests.length ? !fitting : !fits(operator);
    count += fitting;
  }
  const shown = operators.filter((operator) => !operator.element.hidden);
  const isFiltered = Boolean(words.length || verdicts.length || kind);
  for (const operator of shown) operator.element.open = isFiltered ? shown.length <= MOST_OPENED : operator.wasOpen;
  const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  byId("shown").textContent = `${plural(count, "test")} in ${plural(shown.length, "operator")}`;
}

async function showSource(file) {
  const listing = file.appendChild(Object.assign(document.createElement("div"), { className: "listing" }));
  const packed = Uint8Array.from(atob(byId(`source-${file.dataset.source}`).textContent), (c) => c.charCodeAt(0));
  const text = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  const [ran, missed] = [file.dataset.ran, file.dataset.missed].map((lines) => new Set(lines.split(" ").map(Number)));
  const table = document.createElement("table");
  text.split("\n").forEach((line, index) => {
    const row = table.appendChild(document.createElement("tr"));
    row.className = ran.has(index + 1) ? "ran" : missed.has(index + 1) ? "missed" : "";
    Object.assign(row.insertCell(), { className: "number", textContent: index + 1 });
    row.insertCell().textContent = line;
  });
  listing.append(table);
}

// The first test with a finding may be hidden by the filter, so a later one gets a copy in place of its link.
function showRepeats(test) {
  for (const link of test.querySelectorAll("a.repeat")) {
    const copy = byId(link.hash.slice(1)).cloneNode(true);
    copy.removeAttribute("id");
    copy.querySelector("h2").textContent = link.textContent;
    copy.querySelector(".where").textContent = "The details are from the first test that met it.";
    link.parentElement.replaceWith(copy);
  }
}

function onToggle({ target }) {
  if (target.matches(".file[open]") && !target.querySelector(".listing")) showSource(target);
  if (target.matches(".test[open]")) showRepeats(target);
}

document.addEventListener("toggle", onToggle, true);
byId("filter").addEventListener("input", filter);
byId("filter").hidden = false;
filter();
