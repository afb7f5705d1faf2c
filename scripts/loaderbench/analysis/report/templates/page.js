const form = document.querySelector("#filters");
const specs = new Map();
const drawn = new Map();

// A format names all the loaders that read it, and stays while any of them is shown.
function isShown(item) {
  const off = [...form.querySelectorAll("input:not(:checked)")];
  const isOn = (key, name) => !off.some(box => box.name === key && box.value === name);
  return (item.loader ?? "").split(" ").some(name => isOn("loader", name)) && isOn("recipe", item.recipe);
}

async function draw(chart) {
  const spec = JSON.parse(specs.get(chart));
  for (const [name, items] of Object.entries(spec.datasets)) spec.datasets[name] = items.filter(isShown);
  drawn.get(chart)?.finalize();
  drawn.delete(chart);
  if (!Object.values(spec.datasets).some(items => items.length)) {
    chart.textContent = "The filters leave nothing to draw here.";
    return;
  }
  const width = chart.clientWidth;
  const ink = {labelColor: "currentColor", titleColor: "currentColor"};
  const config = {
    background: null,
    axis: {...ink, gridColor: "#8884", labelFontSize: 12, labelLimit: 0.42 * width},
    legend: {...ink, symbolBaseStrokeColor: "currentColor", columns: Math.max(1, Math.floor(width / 170)), labelLimit: 160},
    view: {stroke: null},
  };
  drawn.set(chart, await vegaEmbed(chart, spec, {actions: false, renderer: "svg", config}));
}

// Charts that are drawn above a section push it down, so it is followed until the reader moves.
let followed = location.hash.slice(1);
function keepPlace() {
  document.getElementById(followed)?.scrollIntoView();
}
function leaveRoomForControls() {
  document.documentElement.style.scrollPaddingTop = `${document.querySelector("#controls").offsetHeight + 8}px`;
}

// One after another, so that the first screen can be read while the rest is drawn.
let queue = Promise.resolve();
const waiting = new Set();
function drawAll(part = document) {
  for (const chart of part.querySelectorAll(".chart")) {
    // A chart that is folded away has no width yet.
    if (waiting.has(chart) || chart.closest("details:not([open])")) continue;
    waiting.add(chart);
    queue = queue.then(() => waiting.delete(chart) && draw(chart)).catch(console.error)
      .then(keepPlace).then(() => new Promise(setTimeout));
  }
}

addEventListener("toggle", event => drawAll(event.target), true);
addEventListener("resize", leaveRoomForControls);
addEventListener("hashchange", () => followed = location.hash.slice(1));
for (const name of ["wheel", "touchstart", "pointerdown", "keydown"]) {
  addEventListener(name, () => followed = "", {passive: true});
}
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
leaveRoomForControls();
if (followed) history.scrollRestoration = "manual";
keepPlace();
drawAll();
