// Draws the Plotly figures that the page carries as JSON, in the page's own colours.
"use strict";

const CONFIG = {
  displaylogo: false,
  responsive: true,
  showSendToCloud: false,
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};
const PRINT_WIDTH = 640;
const NARROW = 420;
const TOUCH = matchMedia("(pointer: coarse)").matches;

// One that is folded away has no size to be drawn in.
const charts = () => [...document.querySelectorAll(".chart:not(details:not([open]) *)")];
const storedFigure = (chart) => JSON.parse(document.getElementById(chart.dataset.figure).textContent);

function theme(chart, printing) {
  const style = getComputedStyle(chart);
  const ink = printing ? "#444" : style.color;
  const lines = { gridcolor: "rgba(128,138,155,.18)", zerolinecolor: "rgba(128,138,155,.6)" };
  const axis = { ...lines, title: { standoff: 10 }, ticklabelstandoff: 4 };
  return {
    font: { family: style.fontFamily, size: 12, color: ink },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { t: 16, r: 12, b: 44, l: 52 },
    modebar: { bgcolor: "rgba(0,0,0,0)", color: ink, activecolor: ink, orientation: "v" },
    hoverlabel: { bgcolor: "#1b2330", bordercolor: "#1b2330", font: { color: "#fff" }, namelength: -1 },
    // A finger on a chart should scroll the page. The toolbar still offers zoom.
    dragmode: TOUCH ? false : "zoom",
    xaxis: axis,
    yaxis: axis,
  };
}

function nameCells(trace) {
  const { rows, columns } = trace.meta;
  trace.text = rows.map((row) => columns.map((column) => `${row.label}<br>${column.label}`));
  trace.hovertemplate = `%{text}<br>${trace.hovertemplate}`;
}

function draw(chart, figure = storedFigure(chart), printing = false) {
  figure.data.filter((trace) => trace.meta).forEach(nameCells);
  const layout = { ...figure.layout, template: { layout: theme(chart, printing) } };
  if (printing) {
    // The page is printed before Plotly would get round to making room for the legend.
    const margin = { t: layout.showlegend ? 64 : 16 };
    Object.assign(layout, { width: PRINT_WIDTH, height: chart.clientHeight, margin });
  } else if (chart.clientWidth < NARROW && figure.data[0]?.colorbar) {
    const { colorbar } = figure.data[0];
    Object.assign(colorbar, { orientation: "h", title: { ...colorbar.title, side: "top" } });
  }
  const first = !chart.dataset.drawn;
  chart.dataset.drawn = "yes";
  const drawing = Plotly.react(chart, figure.data, layout, CONFIG);
  if (first && chart.dataset.zoom) fetchDetailOnZoom(chart);
  if (first && chart.dataset.lookup) lookUpOnClick(chart);
  return drawing;
}

function lookUpOnClick(chart) {
  let pending;
  chart.on("plotly_doubleclick", () => clearTimeout(pending));
  chart.on("plotly_click", ({ points: [{ data, pointIndex, customdata }], event }) => {
    clearTimeout(pending);
    const [row, column] = data.meta ? pointIndex : [];
    const query = data.meta
      ? { a: data.meta.rows[row].host, b: data.meta.columns[column].host }
      : { a: customdata };
    if (query.a === undefined || event.detail > 1) return;
    // Wait to see whether this is the first half of a double click, which resets the zoom.
    const open = () => location.assign(`${chart.dataset.lookup}?${new URLSearchParams(query)}`);
    pending = setTimeout(open, 350);
  });
}

function fetchDetailOnZoom(chart) {
  const hosts = Number(chart.dataset.hosts);
  let latest = 0;
  const span = (range) => {
    const start = Math.min(Math.max(Math.floor(Math.min(...range)), 0), hosts - 1);
    return [start, Math.min(Math.max(Math.ceil(Math.max(...range)), start + 1), hosts)];
  };
  const reset = () => {
    latest += 1;
    draw(chart);
  };
  chart.on("plotly_doubleclick", () => setTimeout(reset));
  chart.on("plotly_relayout", async (change) => {
    if ("xaxis.range" in change || "xaxis.autorange" in change) return reset();
    if (!("xaxis.range[0]" in change || "yaxis.range[0]" in change)) return;
    const [left, right] = span(chart.layout.xaxis.range);
    const [top, bottom] = span(chart.layout.yaxis.range);
    const ticket = ++latest;
    const query = new URLSearchParams({ top, bottom, left, right });
    const response = await fetch(`${chart.dataset.zoom}?${query}`);
    const figure = response.ok && (await response.json());
    if (figure && ticket === latest) draw(chart, figure);
  });
}

// One at a time and nearest first, so that the page answers while the rest are drawn.
async function drawWaiting() {
  const distance = (chart) => Math.abs(chart.getBoundingClientRect().top);
  for (;;) {
    const waiting = charts().filter((chart) => !chart.dataset.drawn);
    if (!waiting.length) return;
    await draw(waiting.reduce((a, b) => (distance(a) <= distance(b) ? a : b)));
    await new Promise((resume) => setTimeout(resume));
  }
}

const redraw = (printing) => charts().forEach((chart) => draw(chart, undefined, printing));

drawWaiting();
document.addEventListener("netsuit:changed", drawWaiting);
document.addEventListener("toggle", drawWaiting, { capture: true });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  redraw(matchMedia("print").matches);
});
addEventListener("beforeprint", () => redraw(true));
addEventListener("afterprint", () => redraw(false));
