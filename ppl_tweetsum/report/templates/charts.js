// Charts of posts over time, drawn by BokehJS. A chart is what `page_data.py` writes for a `Stack`.

const DAY = 86400;
const STEPS = Object.keys(data.steps).map(Number);
const [BADGE, TICK_ROOM, MOST_BARS] = [23, 64, 72];
globalThis.Bokeh?.logger.set_level("warn");
const isNarrow = matchMedia("(max-width: 560px)");

// A finger that moves up or down a chart scrolls the page, and the drag that this cancels chooses nothing.
let isScrolling = false;
for (const type of ["pointerdown", "pointercancel"]) addEventListener(type, () => (isScrolling = type === "pointercancel"), true);

/** Return edges that cut a stretch into round steps. They are those of the whole chart, unless shorter ones fit. */
function binsOf([from, to], { edges, step: coarsest }) {
  const step = STEPS.find((each) => to - from <= MOST_BARS * each);
  const within = edges.filter((edge) => from < edge && edge < to);
  if (!(step < coarsest)) return { edges: [from, ...within, to], step: coarsest };
  const count = Math.ceil((to - from) / step);
  return { edges: [...Array.from({ length: count }, (_, number) => from + number * step), to], step };
}

/** Return labels for at most `most` of a chart's edges, at round local times. */
function ticksOf({ edges, step }, most) {
  const span = edges.at(-1) - edges[0];
  const gap = STEPS.find((each) => each <= DAY && each % step === 0 && span <= most * each);
  const round = edges.map((edge) => ({ edge, ...local(edge) })).filter((at) => step >= DAY || at.seconds % (gap ?? DAY) === 0);
  const name = (at) => (span > 200 * DAY ? `${at.day.slice(3)} ${at.year}` : at.seconds && step < DAY ? at.time : at.day);
  const stride = gap ? 1 : Math.ceil(round.length / most);
  return new Map(round.filter((_, number) => number % stride === 0).map((at) => [at.edge, name(at)]));
}

/** Draw a chart in `holder`, and call `onChoice` with the filter for whatever the reader clicks or drags across. */
function drawChart(holder, chart, onChoice) {
  const { edges, layers, height } = chart;
  const [start, span] = [edges[0], edges.at(-1) - edges[0]];
  const badges = chart.badges?.[isNarrow.matches ? "narrow" : "wide"] ?? [];
  const totals = edges.slice(1).map((_, bin) => sum(layers.map((layer) => layer.counts[bin])));
  const top = Math.max(1, ...totals);
  const perPixel = top / height;
  const headroom = BADGE * Math.max(0.3, ...badges.map((badge) => badge.row + 1.6));
  const drag = new Bokeh.BoxSelectTool({ dimensions: "width", renderers: [] });
  const plot = Bokeh.Plotting.figure({
    tools: [drag], toolbar_location: null, sizing_mode: "stretch_width", frame_height: Math.round(height + headroom),
    x_range: [start - span / 25, start + span * 1.04], y_range: [0, top + headroom * perPixel],
    y_axis_label: `posts per ${data.steps[chart.step]}`, outline_line_color: null, context_menu: null,
    stylesheets: [":host { cursor: pointer; }"],
  });
  plot.grid.grid_line_color = null;
  for (const axis of [...plot.xaxes, ...plot.yaxes]) {
    axis.setv({
      axis_line_color: "{{ faint }}", major_tick_line_color: "{{ faint }}", minor_tick_line_color: null, major_tick_in: 0,
      major_label_text_color: "{{ muted }}", major_label_text_font_size: "12px",
      axis_label_text_color: "{{ muted }}", axis_label_text_font_size: "11px", axis_label_text_font_style: "normal",
    });
  }
  const ticks = ticksOf(chart, Math.floor((holder.clientWidth - TICK_ROOM) / TICK_ROOM));
  plot.xaxes[0].setv({ ticker: new Bokeh.FixedTicker({ ticks: [...ticks.keys()] }), major_label_overrides: ticks });
  plot.yaxes[0].setv({ ticker: new Bokeh.BasicTicker({ desired_num_ticks: 3, min_interval: 1 }), bounds: [0, top] });

  const bars = [];
  const stacked = totals.map(() => 0);
  for (const { counts, colour, aspect } of layers) {
    counts.forEach((count, bin) => {
      if (count) bars.push({ bin, colour, aspect, count, bottom: stacked[bin], top: (stacked[bin] += count) });
    });
  }
  const stretchOf = (bin) => [edges[bin], edges[bin + 1]];
  const table = (rows, columns) =>
    new Bokeh.ColumnDataSource({ data: Object.fromEntries(Object.entries(columns).map(([name, of]) => [name, rows.map(of)])) });
  const fields = (...names) => Object.fromEntries(names.map((name) => [name, { field: name }]));

  const marks = badges.map((badge) => ({
    ...badge, x: start + span * badge.moved, at: start + span * badge.place, y: top + BADGE * (badge.row + 1) * perPixel,
  }));
  const markSource = table(marks, {
    x: (mark) => mark.x, y: (mark) => mark.y, text: (mark) => mark.name, line_color: (mark) => mark.colour,
    xs: (mark) => [mark.at, mark.at, mark.x, mark.x], ys: (mark) => [0, top, top + (BADGE / 2) * perPixel, mark.y],
    tip: (mark) => (mark.aspect === null ? document.querySelector(`#line-${mark.name} .post`)?.textContent.slice(0, 140) ?? "" : data.groups.aspect[mark.aspect][0]),
  });
  plot.multi_line({ ...fields("xs", "ys", "line_color"), source: markSource });
  const drawnBars = plot.quad({
    ...fields("left", "right", "bottom", "top", "fill_color"), line_color: { field: "fill_color" }, line_width: 0.5,
    source: table(bars, {
      left: (bar) => edges[bar.bin], right: (bar) => edges[bar.bin + 1], bottom: (bar) => bar.bottom, top: (bar) => bar.top,
      fill_color: (bar) => bar.colour,
      tip: (bar) => `${stretchName(stretchOf(bar.bin))}: ${counted(totals[bar.bin], "post")}` +
        (bar.aspect === null ? "" : `, ${grouped(bar.count)} on ${data.groups.aspect[bar.aspect][0]}`),
    }),
  });
  const rings = plot.scatter({ ...fields("x", "y", "line_color"), size: BADGE - 4, fill_color: "white", line_width: 2, source: markSource });
  plot.text({
    ...fields("x", "y", "text"), text_align: "center", text_baseline: "middle", text_font_size: "10px", text_color: "{{ ink }}", source: markSource,
  });
  plot.add_tools(new Bokeh.HoverTool({ tooltips: "@tip", renderers: [drawnBars, rings], attachment: "vertical", limit: 1 }));

  // The click or the tap must be over before a panel opens, or it would land on that panel or close it.
  const choose = (chosen) => setTimeout(onChoice, 0, chosen);
  holder.ontouchend = (event) => {
    if (!isScrolling) event.preventDefault();
  };
  const binAt = (x) => Math.min(Math.max(edges.findLastIndex((edge) => edge <= x), 0), totals.length - 1);
  const within = chart.section === null ? {} : { section: chart.section };
  plot.on_event("selectiongeometry", ({ geometry: { x0, x1 }, final }) => {
    if (final && !isScrolling) choose({ ...within, stretch: [edges[binAt(Math.min(x0, x1))], edges[binAt(Math.max(x0, x1)) + 1]] });
  });
  plot.on_event("tap", ({ x, y }) => {
    if (y > top && marks.length) {
      const distance = (mark) => Math.hypot(((mark.x - x) / span) * plot.inner_width, (mark.y - y) / perPixel);
      const mark = marks.reduce((best, each) => (distance(each) < distance(best) ? each : best));
      if (mark.aspect === null) location.hash = `line-${mark.name}`;
      else choose({ aspect: mark.aspect });
      return;
    }
    const aspect = bars.find((bar) => bar.bin === binAt(x) && bar.bottom <= y && y < bar.top)?.aspect ?? null;
    choose(aspect === null ? { ...within, stretch: stretchOf(binAt(x)) } : { aspect });
  });

  // Drawing takes a moment, in which the reader may ask for another chart.
  holder.view = Promise.resolve(holder.view).then(async (old) => {
    old?.remove();
    holder.replaceChildren();
    const view = await Bokeh.Plotting.show(plot, holder);
    view.canvas_view.events_el.style.touchAction = "pan-y pinch-zoom";
    return view;
  });
  return holder.view;
}
