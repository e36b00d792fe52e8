// An event from start to end: the detectors' probabilities, the fixed cut, and when each system spoke.
function timeline(example, systems, cut) {
  const waited = (system) => example.details.waited[system.place];
  const length = Math.max(example.clip[2] - example.clip[1], ...systems.map(waited));
  const across = (time) => Math.min(100, (100 * time) / length);
  const percent = (time) => `${across(time)}%`;

  const detectors = systems.filter((system) => example.details.polls?.[system.place]);
  const curves = detectors.map((system, number) => {
    const [times, probabilities] = example.details.polls[system.place];
    const points = times.map((time, poll) => `${across(time)},${100 - 100 * probabilities[poll]}`).join(" ");
    const level = `${100 - 100 * system.threshold}%`;
    return svg(
      "g",
      { class: "line", transform: `translate(0 ${2 * number})`, color: system.colour },
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, svg("polyline", { points })),
      svg("line", { class: "threshold", x2: "100%", y1: level, y2: level }),
    );
  });
  const moments = systems.map((system) => {
    const x = percent(waited(system));
    return svg("line", { class: system === cut ? "moment cut" : "moment", color: system.colour, x1: x, x2: x, y2: "100%" });
  });
  const levels = [0, 1].map((level) => [
    svg("line", { class: "grid", x2: "100%", y1: `${100 - 100 * level}%`, y2: `${100 - 100 * level}%` }),
    svg("text", { class: "y", x: -8, y: `${100 - 100 * level}%` }, String(level)),
  ]);
  const title = "The end detector's probability, and its threshold (dotted)";
  const plot = svg("svg", { role: "img", "aria-label": title }, levels, moments, curves);

  const lanes = systems.map((system) =>
    html(
      "div",
      { class: "lane", style: `color: ${system.colour}` },
      html("div", { style: `width: ${percent(waited(system))}` }),
      html("span", {}, `${system === cut ? "Fixed cut" : system.name}: after ${seconds(waited(system))}`),
    ),
  );
  const ends = html("div", { class: "ends" }, html("span", {}, "Start"), html("span", {}, seconds(length)));
  return html("div", { class: "timeline" }, detectors.length && html("div", { class: "chart" }, html("span", {}, title), plot), lanes, ends);
}

