// Sorts the tables, and shows each row as a list where a table is too wide for the page.
const UNITS = {kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12, min: 60, h: 3600};

function sortKey(cell) {
  const text = cell.dataset.sort ?? cell.textContent.trim();
  const [, bound, figure, unit] = text.match(/^(under |at least )?(-?\d[\d,]*\.?\d*) ?(\w*)/) ?? [];
  if (!figure) return text;
  return Number(figure.replaceAll(",", "")) * (UNITS[unit] ?? 1) * (bound === "under " ? 0.5 : 1);
}

function sortBy(heading) {
  const [headings, ...rows] = heading.closest("table").rows;
  const keys = new Map(rows.map(row => [row, sortKey(row.cells[heading.cellIndex] ?? heading)]));
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const cell of headings.cells) cell.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  // Figures come before words, and empty cells last, in either direction.
  const kind = key => key === "" ? 2 : typeof key === "string" ? 1 : 0;
  rows.sort((above, below) => {
    const [a, b] = [keys.get(above), keys.get(below)];
    return kind(a) - kind(b) || sign * (kind(a) ? a.localeCompare(b, "en", {numeric: true}) : a - b);
  });
  headings.parentNode.append(...rows);
}

function stackWideTables() {
  const tables = [...document.querySelectorAll(".scroll > table")].filter(each => each.checkVisibility());
  tables.forEach(table => table.classList.remove("stacked"));
  tables.filter(table => table.offsetWidth > table.parentNode.clientWidth)
    .forEach(table => table.classList.add("stacked"));
}

for (const [headings, ...rows] of [...document.querySelectorAll("table")].map(table => table.rows)) {
  headings.className = rows.length > 1 ? "heading sorts" : "heading";
  for (const cell of rows.flatMap(row => [...row.cells])) {
    cell.dataset.label = headings.cells[cell.cellIndex]?.textContent ?? "";
  }
  for (const heading of rows.length > 1 ? headings.cells : []) {
    const button = Object.assign(document.createElement("button"), {type: "button", onclick: () => sortBy(heading)});
    button.append(...heading.childNodes);
    heading.append(button);
  }
}
stackWideTables();
addEventListener("resize", stackWideTables);
addEventListener("toggle", stackWideTables, true);
