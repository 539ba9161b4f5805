// Draws the plots of the HTML report, from the data of plot_data.cpp. Names come from a session, so
// they reach the page only as text, and never reach dygraphs, which would take them for markup.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("data").textContent);
  const NONE = 0, EQUAL = 1, UNMEASURED = 2, ZERO = 3, NOT_FINITE = 9999;
  const NAMES_WIDTH = 208;
  const PLASMA = ["41049d", "6a00a8", "8f0da4", "b12a90", "cc4778", "e16462", "f2844b", "fca636", "fcce25"];

  const decadeOf = (code) => (code - 5000) / 100;
  const short = (value) => (value >= 1e-3 && value < 1e4 ? `${+value.toPrecision(2)}` : value.toExponential(1));
  const describe = (code) =>
    ({ [NONE]: "not compared", [EQUAL]: "equal", [UNMEASURED]: "differs", [ZERO]: "0, but other bits", [NOT_FINITE]: "not finite" })[code ?? NONE] ??
    short(10 ** decadeOf(code));
  const stepsFrom = (step, stride) => (stride > 1 ? `Steps from ${step}, the worst of ${stride}` : `Step ${step}`);

  function add(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  // All plots share one range of steps.
  const allSteps = [-0.5, data.last + 0.5];
  const followers = [];
  let shownSteps = [data.window[0] - 0.5, data.window[1] + 0.5];
  function showSteps(steps) {
    if (steps[0] !== shownSteps[0] || steps[1] !== shownSteps[1]) {
      shownSteps = steps;
      followers.forEach((follow) => follow());
    }
  }

  function markSteps(context, area, graph) {
    context.fillStyle = "#d55e00";
    for (const [step, label] of [[data.parting, ""], [data.nonfinite, "not finite"]]) {
      const x = graph.toDomXCoord(step);
      if (step !== null && x >= area.x) {
        context.fillRect(x - 0.5, area.y, 1, area.h);
        context.fillText(label, x + 4, area.y + 12);
      }
    }
  }

  function drawCurves(id, { names, points, stride }, colours, heightOf, textOf, yAxis, options = {}) {
    const figure = document.getElementById(id);
    if (!figure || points.length === 0) return;
    const readOut = figure.querySelector(".read-out");
    const showValues = (row) => {
      const [step, ...values] = points[row];
      readOut.replaceChildren();
      add(readOut, "span", { textContent: stepsFrom(step, stride) });
      names.forEach((name, curve) => {
        add(readOut, "span", { textContent: `${name} ${textOf(values[curve])}` }).style.borderColor = colours[curve];
      });
    };
    const heights = points.map(([step, ...values]) => [step, ...values.map(heightOf)]);
    const graph = new Dygraph(figure.querySelector(".plot"), heights, {
      labels: ["step", ...names.map((_, curve) => `curve${curve}`)],
      legend: "never",
      colors: colours,
      strokeWidth: 1.5,
      drawPoints: points.length <= 200,
      connectSeparatedPoints: true,
      rightGap: 12,
      gridLineColor: "#8a8f9844",
      axisLineColor: "#8a8f98",
      dateWindow: shownSteps,
      axes: {
        x: { axisLabelFormatter: (step) => (Number.isInteger(step) ? `${step}` : "") },
        y: { axisLabelWidth: NAMES_WIDTH - 6, ...yAxis },
      },
      underlayCallback: markSteps,
      highlightCallback: (_event, _step, _points, row) => showValues(row),
      zoomCallback: (first, last) => showSteps(graph.isZoomed("x") ? [first, last] : allSteps),
      ...options,
    });
    followers.push(() => graph.updateOptions({ dateWindow: shownSteps }));
    showValues(Math.max(0, points.findLastIndex(([step]) => step <= data.parting)));
  }

  // The axis is linear in decades, since "equal" and "not finite" have no place on a log axis.
  function drawGrowth() {
    const codes = data.growth.points.flatMap((point) => point.slice(1));
    const decades = codes.filter((code) => code > ZERO && code < NOT_FINITE).map(decadeOf);
    const lowest = Math.floor(decades.reduce((a, b) => Math.min(a, b), -8));
    const highest = Math.ceil(decades.reduce((a, b) => Math.max(a, b), 0));
    const gap = (highest - lowest) / 6;
    const heights = { [EQUAL]: lowest - gap, [ZERO]: lowest, [NOT_FINITE]: highest + gap };
    const ticks = [{ v: heights[EQUAL], label: "equal" }, { v: heights[NOT_FINITE], label: "NaN, ∞" }];
    for (let decade = highest; decade >= lowest; decade -= Math.ceil(gap)) {
      ticks.push({ v: decade, label: decade === 0 ? "1" : `1e${decade}` });
    }
    const own = { __proto__: null, loss: "#d55e00", outputs: "#cc79a7", gradients: "#0072b2", weights: "#009e73" };
    const others = ["#e69f00", "#56b4e9", "#8a8f98", "#8f0da4"];
    let count = 0;
    const top = codes.includes(NOT_FINITE) ? heights[NOT_FINITE] : highest;
    drawCurves(
      "growth",
      data.growth,
      data.growth.names.map((name) => own[name] ?? others[count++ % others.length]),
      (code) => (code ? (heights[code] ?? decadeOf(code)) : null),
      describe,
      { ticker: (low, high) => ticks.filter(({ v }) => v >= low && v <= high), valueRange: [lowest - 1.4 * gap, top + 0.4 * gap] },
    );
  }

  function colourOf(code) {
    if (code <= EQUAL || code === NOT_FINITE) {
      return { [NONE]: "transparent", [EQUAL]: "#8a8f9838", [NOT_FINITE]: getComputedStyle(document.body).color }[code];
    }
    const [low, high] = [data.map.low, data.map.high].map(Math.log10);
    return plasmaAt((decadeOf(code) - low) / (high - low));
  }

  function plasmaAt(share) {
    const place = Math.min(Math.max(share, 0), 0.9999) * (PLASMA.length - 1);
    const stop = Math.floor(place);
    const channel = (at) => {
      const [from, to] = [stop, stop + 1].map((each) => parseInt(PLASMA[each].substr(at, 2), 16));
      return Math.round(from + (to - from) * (place - stop));
    };
    return `rgb(${[0, 2, 4].map(channel)})`;
  }

  function foldedRows(open) {
    const rows = new Map();
    for (const { path, role, cells } of data.map.layers) {
      const depth = path.findIndex((module, at) => at === path.length - 1 || !open.has(module));
      const key = `${role} ${path[depth]}`;
      const row = rows.get(key) ?? { name: path[depth], parent: path[depth - 1], role, cells };
      row.cells = row.cells.map((code, column) => Math.max(code, cells[column]));
      row.isFolded ||= depth < path.length - 1;
      row.hasUncompared ||= cells.every((code) => code === NONE);
      rows.set(key, row);
    }
    for (const row of rows.values()) {
      if (row.hasUncompared) row.cells = row.cells.map((code) => (code === EQUAL ? NONE : code));
    }
    return rows.values();
  }

  function drawMap() {
    const figure = document.getElementById("map");
    if (!figure) return;
    const { first, stride, unit } = data.map;
    const plot = figure.querySelector(".plot");
    const readOut = figure.querySelector(".read-out");
    const open = new Set(data.map.open);
    const columns = data.map.layers[0].cells.length;

    const legend = figure.querySelector(".help");
    legend.append(` Grey is equal. ≤ ${short(data.map.low)}`);
    add(legend, "span", { className: "scale" }).style.background = `linear-gradient(90deg, #${PLASMA.join(", #")})`;
    legend.append(short(data.map.high) + unit);

    const drawRow = (row) => {
      const line = add(plot, "div", { className: row.name === data.origin ? "row origin" : "row" });
      // A block's number tells more than the containers before it.
      const name = row.name.length > 28 ? row.name.replace(/^(\D+\.)+(?=.*\d)/, "…") : row.name;
      const label = `${row.role.endsWith("gradient") ? "∇ " : ""}${name}${row.isFolded ? " ▸" : ""}`;
      add(line, "button", { textContent: label, title: row.name }).onclick = () => {
        if (row.isFolded) open.add(row.name);
        else if (!open.delete(row.name)) open.delete(row.parent);
        drawRows();
      };
      const canvas = add(add(line, "div", { className: "strip" }), "canvas", { width: columns, height: 1 });
      const context = canvas.getContext("2d");
      let measured = ZERO; // A difference of unknown size keeps the colour of the last known one.
      row.cells.forEach((code, column) => {
        measured = code > UNMEASURED ? code : measured;
        context.fillStyle = colourOf(code === UNMEASURED ? measured : code);
        context.fillRect(column, 0, 1, 1);
      });
      canvas.onmousemove = (event) => {
        const column = Math.min(Math.floor((event.offsetX / canvas.clientWidth) * columns), columns - 1);
        const code = row.cells[column];
        readOut.textContent =
          `${stepsFrom(first + column * stride, stride)}, ${row.name}, ${row.role.replace("_", " ")}: ` +
          describe(code) + (code > ZERO ? unit : "");
      };
    };
    const drawRows = () => {
      plot.replaceChildren();
      for (const row of foldedRows(open)) drawRow(row);
    };
    const place = () => {
      const percent = (steps) => `${(100 * steps) / (shownSteps[1] - shownSteps[0])}%`;
      plot.style.setProperty("--left", percent(first - 0.5 - shownSteps[0]));
      plot.style.setProperty("--width", percent(columns * stride));
    };
    followers.push(place);
    place();
    drawRows();
  }

  drawCurves("loss", data.loss, ["#0072b2", "#e69f00"], (loss) => loss, (loss) => (loss === null ? "none" : +loss.toPrecision(8)), {}, {
    series: { curve1: { strokePattern: Dygraph.DASHED_LINE } },
  });
  drawGrowth();
  drawMap();
  for (const cell of document.querySelectorAll("#tokens td[title]")) {
    cell.style.background = +cell.title > 0 ? plasmaAt(1 + Math.log10(cell.title) / 8) : colourOf(EQUAL);
  }
})();
