// Draws the Plotly figures that the page carries as JSON, in the page's own colours.
"use strict";

const TOUCH = matchMedia("(pointer: coarse)").matches;
const PHONE = matchMedia("(width < 50rem)").matches;
const SVG_BUTTON = { name: "svg", title: "Download as SVG", icon: Plotly.Icons.disk, click: saveSvg };
const CONFIG = {
  doubleClick: false, // See onDoubleClick.
  displaylogo: false,
  responsive: true,
  showSendToCloud: false,
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", SVG_BUTTON]],
};
const PRINT_WIDTH = 640;
const NARROW = 420;
const LEGEND_LINE = 19;
const MAX_EXTRA_LINES = 6;
const TICK_LINE = 11;
const MAX_TICK_LENGTH = 130;
// The hosts a side that a click on a merged cell zooms to.
const CLOSE_UP = 16;

// The figure that each zoomed heatmap shows.
const zooms = new WeakMap();
const zoomOutButton = (chart) => chart.parentElement.querySelector("[data-zoom-out]");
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
    modebar: { bgcolor: "rgba(0,0,0,0)", color: ink, activecolor: ink, orientation: PHONE ? "h" : "v" },
    hoverlabel: { bgcolor: "#1b2330", bordercolor: "#1b2330", font: { color: "#fff" }, namelength: -1 },
    // A finger on a chart should scroll the page. The toolbar still offers zoom.
    dragmode: TOUCH ? false : "zoom",
    xaxis: axis,
    yaxis: axis,
  };
}

function describeCells(trace, canZoom) {
  const { rows, columns, step, isShare, blank } = trace.meta;
  const value = (z) => (isShare ? `${Number((z * 100).toPrecision(3))}%` : `${z} ms`);
  const cell = (z, isDiagonal) => {
    // A merged cell reads only some of its pairs.
    if (step > 1) return z === null ? `${blank} (of the pairs sampled)` : `Mean: ${value(z)}`;
    if (isDiagonal) return "The same host";
    return z === null ? blank : value(z);
  };
  const invitation = step > 1 && canZoom ? "<br>Click to zoom in" : "";
  trace.text = rows.map((row, i) =>
    columns.map((column, j) => `${row.label}<br>${column.label}<br><b>${cell(trace.z[i][j], row.host === column.host)}</b>`),
  );
  Object.assign(trace, { hoverongaps: true, hovertemplate: `%{text}${invitation}<extra></extra>` });
}

// Hosts' names if each has a line's room, and otherwise those of the clusters that do.
function fitTicks(layout, trace, width, height) {
  const isNarrow = width < NARROW;
  const { colorbar, meta } = trace;
  if (isNarrow) Object.assign(colorbar, { orientation: "h", title: { ...colorbar.title, side: "top" } });
  const margin = { t: isNarrow ? 64 : 8, r: isNarrow ? 8 : 76 };
  const most = { l: MAX_TICK_LENGTH, b: layout.xaxis.visible ? MAX_TICK_LENGTH : 8 };
  const rooms = { yaxis: height - margin.t - most.b, xaxis: width - margin.r - most.l };
  for (const [key, side] of [["yaxis", "l"], ["xaxis", "b"]]) {
    const axis = layout[key];
    const perHost = rooms[key] / Math.abs(axis.range[1] - axis.range[0]);
    const { tickvals, ticktext } = perHost >= TICK_LINE ? axis : meta.bands[key];
    Object.assign(axis, { tickvals: [], ticktext: [], tickangle: key === "xaxis" ? -90 : 0 });
    for (const [i, at] of tickvals.entries()) {
      if ((at - axis.tickvals.at(-1)) * perHost < TICK_LINE) continue;
      axis.tickvals.push(at);
      axis.ticktext.push(ticktext[i]);
    }
    const longest = Math.max(0, ...axis.ticktext.map((text) => text.length));
    margin[side] = Math.min(most[side], 14 + 7 * longest);
  }
  layout.margin = margin;
}

// An estimate that errs on the high side. Plotly gives each entry the width of the longest.
function legendLines({ data, layout }, width) {
  if (!layout.showlegend) return 0;
  const widths = data.filter((trace) => trace.showlegend).map(({ name }) => 48 + 7 * name.length);
  const room = width - 80;
  if (widths.reduce((a, b) => a + b, 0) < room) return 1;
  const columns = Math.max(1, Math.floor(room / Math.max(...widths)));
  return Math.ceil(widths.length / columns);
}

function dressed(chart, printing) {
  const { data, layout } = structuredClone(zooms.get(chart) ?? storedFigure(chart));
  layout.template = { layout: theme(chart, printing) };
  if (printing) {
    // The page is printed before Plotly would get round to making room for the legend.
    const top = 28 + Math.min(LEGEND_LINE * legendLines({ data, layout }, PRINT_WIDTH), chart.clientHeight / 2);
    const margin = layout.showlegend ? { t: top, r: 24, b: 52, l: 72, autoexpand: false } : {};
    Object.assign(layout, { width: PRINT_WIDTH, height: chart.clientHeight, margin });
  }
  if (data[0]?.meta) {
    describeCells(data[0], chart.dataset.zoom);
    // The columns are the rows again, and the overview is short of room.
    layout.xaxis.visible = zooms.has(chart) || !chart.closest("#panels");
    fitTicks(layout, data[0], layout.width ?? chart.clientWidth, chart.clientHeight);
  }
  return { data, layout };
}

// In the colours of paper, whatever those of the page.
function saveSvg(chart) {
  const filename = chart.dataset.figure.replace("figure-", "");
  Plotly.downloadImage(dressed(chart, true), { format: "svg", filename, width: PRINT_WIDTH, height: chart.clientHeight });
}

function draw(chart, printing = false) {
  const { data, layout } = dressed(chart, printing);
  const first = !chart.dataset.drawn;
  chart.dataset.drawn = "yes";
  // A long legend makes the chart taller, and not the plot flatter.
  const extraLines = first ? Math.min(legendLines({ data, layout }, chart.clientWidth) - 3, MAX_EXTRA_LINES) : 0;
  if (extraLines > 0) chart.style.height = `${chart.clientHeight + LEGEND_LINE * extraLines}px`;
  const drawing = Plotly.react(chart, data, layout, CONFIG);
  if (first) onDoubleClick(chart, () => resetAxes(chart));
  if (first && chart.dataset.zoom) fetchDetailOnZoom(chart);
  if (first && chart.dataset.lookup) followClicks(chart);
  return drawing;
}

// The browser decides, as Plotly would take a tap, or a click soon after a drag, for one too.
// Plotly covers the page while the button is down, so no "dblclick" reaches the chart.
function onDoubleClick(chart, act) {
  if (TOUCH) return;
  chart.addEventListener("mousedown", ({ detail, target }) => detail === 2 && target.closest(".draglayer") && act());
}

function resetAxes(chart) {
  const { layout } = storedFigure(chart);
  const reset = (axis) => (layout[axis].range ? { [`${axis}.range`]: layout[axis].range } : { [`${axis}.autorange`]: true });
  Plotly.relayout(chart, { ...reset("xaxis"), ...reset("yaxis") });
}

function followClicks(chart) {
  let pending;
  const lookUp = (hosts) => location.assign(`${chart.dataset.lookup}?${new URLSearchParams(hosts)}`);
  const follow = ({ data: { meta }, pointIndex, customdata, x, y }) => {
    if (!meta) return customdata === undefined || lookUp({ a: customdata });
    const [row, column] = pointIndex;
    if (meta.step === 1) return lookUp({ a: meta.rows[row].host, b: meta.columns[column].host });
    const reach = Math.max(CLOSE_UP / 2, meta.step);
    zoom(chart, [x - reach, x + reach], [y - reach, y + reach]);
  };
  onDoubleClick(chart, () => clearTimeout(pending));
  chart.on("plotly_click", ({ points: [point], event }) => {
    clearTimeout(pending);
    // Wait to see whether this is the first half of a double click, which resets the zoom.
    if (TOUCH || event.detail <= 1) pending = setTimeout(() => follow(point), 350);
  });
}

// Without ranges, it zooms out. The browser's history keeps them, so that Back returns to them.
async function zoom(chart, ...ranges) {
  const { zoom: address, hosts, figure: key } = chart.dataset;
  const span = (range) => {
    const start = Math.min(Math.max(Math.floor(Math.min(...range)), 0), hosts - 1);
    return [start, Math.min(Math.max(Math.ceil(Math.max(...range)), start + 1), hosts)];
  };
  const remember = (shown) => history.replaceState({ ...history.state, [key]: shown }, "");
  remember(ranges);
  let failed = false;
  if (ranges.length) {
    const [[left, right], [top, bottom]] = ranges.map(span);
    const figure = await fetch(`${address}?${new URLSearchParams({ top, bottom, left, right })}`)
      .then((response) => response.ok && response.json())
      .catch(() => false); // No connection, or the sign-in page in place of JSON.
    if (String(history.state?.[key]) !== String(ranges)) return;
    failed = !figure;
    if (figure) zooms.set(chart, figure);
  } else {
    zooms.delete(chart);
  }
  if (failed) {
    const kept = zooms.get(chart)?.layout;
    remember(kept ? [kept.xaxis.range, kept.yaxis.range] : []);
  }
  chart.parentElement.querySelector("[data-zoom-failed]").hidden = !failed;
  zoomOutButton(chart).hidden = !zooms.has(chart);
  await draw(chart);
  // Plotly hovers again where the last tap was, and would take a prompt tap for one on that cell.
  Plotly.Fx.unhover(chart);
}

function fetchDetailOnZoom(chart) {
  zoomOutButton(chart).addEventListener("click", () => zoom(chart));
  chart.on("plotly_relayout", (change) => {
    if ("xaxis.range" in change || "xaxis.autorange" in change) return zoom(chart);
    if ("xaxis.range[0]" in change || "yaxis.range[0]" in change) {
      zoom(chart, chart.layout.xaxis.range, chart.layout.yaxis.range);
    }
  });
  const earlier = history.state?.[chart.dataset.figure];
  if (earlier?.length) zoom(chart, ...earlier);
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

const redraw = (printing) => charts().forEach((chart) => draw(chart, printing));

drawWaiting();
document.addEventListener("netsuit:changed", drawWaiting);
document.addEventListener("toggle", drawWaiting, { capture: true });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  redraw(matchMedia("print").matches);
});
addEventListener("beforeprint", () => redraw(true));
addEventListener("afterprint", () => redraw(false));
