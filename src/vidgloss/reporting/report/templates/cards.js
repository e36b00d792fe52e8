// One example: its clip, what was given, and what two systems made of it.
const outputOf = (example, system) => example.texts[example.said[system.place]];
const detailOf = (example, system, name) => example.details[name]?.[system.place];

function clipFigure(set, clip, role) {
  const [id, start, end] = clip;
  const span = end == null ? (start ? `, from ${seconds(start)}` : "") : `, ${seconds(start ?? 0)} to ${seconds(end)}`;
  const frames = set.strips.get(JSON.stringify(clip));
  return html(
    "figure",
    { class: "clip" },
    frames && html("img", { src: `data:image/webp;base64,${frames}`, alt: `Frames of ${id}` }),
    html("figcaption", {}, html("b", {}, role), ` ${id}${span}`, !frames && set.strips.size && " (no frames on this page)"),
  );
}

// The clip that each system was given. A wrong clip stands below the sentence's own.
function clipFigures(set, example, sides) {
  const named = (chosen) => chosen.map(([letter]) => letter).join(" and ");
  const own = sides.filter(([, system]) => system.video === "own");
  const others = Map.groupBy(
    sides.filter(([, system]) => system.video === "other"),
    ([, system]) => JSON.stringify(detailOf(example, system, "clip") ?? null),
  );
  return [
    example.clip && clipFigure(set, example.clip, own.length ? `Clip given to ${named(own)}:` : "Its own clip, given to neither:"),
    Array.from(others, ([key, chosen]) =>
      key === "null"
        ? html("p", { class: "soft small" }, `The wrong clip of ${named(chosen)} was not recorded.`)
        : clipFigure(set, JSON.parse(key), `Wrong clip, given to ${named(chosen)}:`),
    ),
  ];
}

function textLine(label, text, language, score) {
  const words = html("div", { class: "text", lang: language?.replace("_", "-"), dir: "auto" }, text);
  return html("div", { class: "said" }, html("div", { class: "who" }, label), words, html("div", { class: "score" }, score));
}

function outputLine(set, example, system, letter, text = outputOf(example, system)) {
  const label = [swatch(system), letter && html("b", {}, `${letter} `), system.name];
  const unfinished = detailOf(example, system, "unfinished") && html("span", { class: "badge" }, "cut at the length limit");
  return textLine([label, unfinished], text, set.languages[1], example.scores[system.place].toFixed(1));
}

function exampleCard(set, example, a, b) {
  const sides = Object.entries({ A: a, B: b });
  const marked = markDifferences(outputOf(example, a), outputOf(example, b));
  const masked = Map.groupBy(
    sides.filter(([, system]) => detailOf(example, system, "masked") != null),
    ([, system]) => example.texts[detailOf(example, system, "masked")],
  );
  const cut = set.systems.find((system) => system.key === (a.fixed_cut ?? b.fixed_cut));
  const extra = cut && cut !== a && cut !== b ? [cut] : [];

  const everyone = html("details", {}, html("summary", {}, `All ${set.systems.length} systems`));
  const fill = () => everyone.append(...set.systems.map((system) => outputLine(set, example, system)));
  everyone.addEventListener("toggle", fill, { once: true });

  const lines = [
    example.source != null && textLine("Source", example.source, set.languages[0]),
    Array.from(masked, ([text, chosen]) =>
      textLine(`As masked for ${chosen.map(([letter]) => letter).join(" and ")}`, text, set.languages[0]),
    ),
    textLine("Reference", example.reference, set.languages[1]),
    sides.map(([letter, system], side) => outputLine(set, example, system, letter, marked[side])),
    extra.map((system) => outputLine(set, example, system)),
    example.details.waited && timeline(example, [a, b, ...extra], cut),
    set.systems.length > 2 && everyone,
  ];
  const pictures = set.unit === "event" ? clipFigure(set, example.clip, "The whole event:") : clipFigures(set, example, sides);
  return html(
    "article",
    { class: set.strips.size ? "card example pictured" : "card example" },
    html("h3", {}, example.id),
    html("div", { class: "lines" }, lines),
    html("aside", {}, pictures),
  );
}

