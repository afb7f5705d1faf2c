const form = document.querySelector("#filters");
const specs = new Map();
const drawn = new Map();

function isShown(item) {
  const off = [...form.querySelectorAll("input:not(:checked)")];
  return !off.some(box => item[box.name] === box.value);
}

async function draw(chart) {
  const spec = JSON.parse(specs.get(chart), (key, value) =>
    key === "datasets" ? Object.fromEntries(
      Object.entries(value).map(([name, items]) => [name, items.filter(isShown)])
    ) : value
  );
  const width = chart.clientWidth;
  const ink = {labelColor: "currentColor", titleColor: "currentColor"};
  const config = {
    background: null,
    axis: {...ink, gridColor: "#8884", labelFontSize: 12, labelLimit: 0.42 * width},
    legend: {...ink, symbolBaseStrokeColor: "currentColor", columns: Math.max(1, Math.floor(width / 170)), labelLimit: 160},
    view: {stroke: null},
  };
  drawn.get(chart)?.finalize();
  drawn.set(chart, await vegaEmbed(chart, spec, {actions: false, renderer: "svg", config}));
}

// One after another, so that the first screen can be read while the rest is drawn.
let queue = Promise.resolve();
function drawAll(part = document) {
  // A chart that is folded away has no width yet.
  for (const chart of [...part.querySelectorAll(".chart")].filter(each => !each.closest("details:not([open])"))) {
    queue = queue.then(() => draw(chart)).catch(console.error).then(() => new Promise(setTimeout));
  }
}

function stackWideTables() {
  const tables = [...document.querySelectorAll(".scroll > table")].filter(each => each.checkVisibility());
  tables.forEach(table => table.classList.remove("stacked"));
  tables.filter(table => table.offsetWidth > table.parentNode.clientWidth)
    .forEach(table => table.classList.add("stacked"));
}

for (const [heading, ...rows] of [...document.querySelectorAll("table")].map(table => table.rows)) {
  heading.className = "heading";
  for (const cell of rows.flatMap(row => [...row.cells])) {
    cell.dataset.label = heading.cells[cell.cellIndex]?.textContent ?? "";
  }
}
stackWideTables();
addEventListener("resize", stackWideTables);
addEventListener("toggle", event => {
  stackWideTables();
  drawAll(event.target);
}, true);
for (const chart of document.querySelectorAll(".chart")) {
  specs.set(chart, chart.querySelector("script").textContent);
}
for (const heading of document.querySelectorAll("h2")) {
  heading.id = heading.textContent.toLowerCase().replace(/\W+/g, "-");
  const link = {href: `#${heading.id}`, textContent: heading.textContent};
  document.querySelector("nav").append(Object.assign(document.createElement("a"), link));
}
form.addEventListener("change", () => {
  for (const row of document.querySelectorAll("[data-loader]")) {
    row.hidden = !isShown(row.dataset);
  }
  drawAll();
});
drawAll();
