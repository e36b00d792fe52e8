// The examples. What is shown follows from the address alone, so Back and shared links need nothing more.
const PAGE = 8;
const sets = JSON.parse(document.getElementById("example-sets").textContent);
const form = document.querySelector("#examples form");
const shown = document.getElementById("shown");
const setOf = (key) => sets.find((set) => set.systems.some((system) => system.key === key));
const folded = (text) => text.normalize("NFKC").toLowerCase();
let view;

async function unpack(set) {
  const examples = [];
  for (const block of set.blocks) {
    const bytes = new Blob([Uint8Array.fromBase64(block)]).stream();
    examples.push(...(await new Response(bytes.pipeThrough(new DecompressionStream("gzip"))).json()));
  }
  return examples;
}

// Whatever an address lacks, or gets wrong, takes its default.
function viewOf(wanted) {
  const set = setOf(wanted.a) ?? sets[0];
  const find = (key) => set.systems.find((system) => system.key === key);
  const a = find(wanted.a) ?? find(set.pairs[0]?.a) ?? set.systems[0];
  const b = find(wanted.b) ?? find(set.pairs.find((pair) => pair.a === a.key)?.b);
  const order = [...form.order.options].find((option) => option.value === wanted.order) ?? form.order.options[0];
  const page = Math.max(1, parseInt(wanted.page) || 1);
  const other = set.systems.find((system) => system !== a) ?? a;
  return { a: a.key, b: (b ?? other).key, order: order.value, q: wanted.q ?? "", page };
}

function addressOf(wanted) {
  const parts = Object.entries(wanted).filter(([name, value]) => value !== { q: "", page: 1 }[name]);
  return `#examples?${new URLSearchParams(parts)}`.replaceAll("%2F", "/");
}

function chosen(examples, a, b) {
  const words = folded(view.q).split(/\s+/).filter(Boolean);
  const matches = (example) => {
    const text = folded([example.id, example.source, example.reference, outputOf(example, a), outputOf(example, b)].join("\n"));
    return words.every((word) => text.includes(word));
  };
  const lead = ({ scores }) => scores[a.place] - scores[b.place];
  const sum = ({ scores }) => scores[a.place] + scores[b.place];
  const differs = ({ said }) => said[a.place] !== said[b.place];
  const rank = {
    differing: differs,
    random: () => 0,
    a: lead,
    b: (example) => -lead(example),
    best: sum,
    worst: (example) => -sum(example),
  }[view.order];
  const found = (words.length ? examples.filter(matches) : examples).toSorted((one, other) => rank(other) - rank(one));
  const [differing, ahead, behind] = [differs, (e) => lead(e) > 0, (e) => lead(e) < 0].map((test) => found.filter(test).length);
  return { found, differing, ahead, behind };
}

function summary(set, held, a, b, { found, differing, ahead, behind }) {
  const all = `${counted(held)} test ${set.unit}s${held < set.total ? ` (a random sample of ${counted(set.total)})` : ""}`;
  const scope = view.q.trim() ? `${counted(found.length)} of ${all} hold “${view.q}”.` : `${all}.`;
  const contrast = differing
    ? ` A and B differ on ${counted(differing)}: A has the higher chrF on ${counted(ahead)}, and B on ${counted(behind)}.`
    : " A and B say the same on all of them.";
  return [html("b", {}, `${set.title}. `), scope, found.length && a !== b ? contrast : ""];
}

function fillMenu(menu, groups) {
  const options = (items) => items.map(([value, label]) => new Option(label, value));
  menu.replaceChildren(...Array.from(groups, ([label, items]) => html("optgroup", { label }, options(items))));
}

function systemGroups(ofSets) {
  const title = (set, system) => (ofSets.length > 1 ? `${set.title} · ${system.group}` : system.group);
  const items = ofSets.flatMap((set) => set.systems.map((system) => [system.key, system.name, title(set, system)]));
  return Map.groupBy(items, (item) => item[2]);
}

async function show(wanted) {
  const own = (view = viewOf(wanted));
  const set = setOf(view.a);
  fillMenu(form.b, systemGroups([set]));
  for (const name of ["a", "b", "order", "q"]) if (form[name].value !== view[name]) form[name].value = view[name];
  form.pair.value = set.pairs.some((pair) => pair.a === view.a && pair.b === view.b) ? `${view.a} ${view.b}` : "";
  document.querySelector("nav a[href^='#examples']").href = addressOf(view);

  shown.ariaBusy = true;
  const examples = await (set.examples ??= unpack(set));
  if (view !== own) return; // a later view has overtaken this one
  const [a, b] = [view.a, view.b].map((key) => set.systems.find((system) => system.key === key));
  const choice = chosen(examples, a, b);
  const pages = Math.ceil(choice.found.length / PAGE);
  const page = Math.min(view.page, pages);
  document.getElementById("summary").replaceChildren(...summary(set, examples.length, a, b, choice));
  shown.replaceChildren(...choice.found.slice((page - 1) * PAGE, page * PAGE).map((example) => exampleCard(set, example, a, b)));
  document.getElementById("position").textContent = pages ? `Page ${counted(page)} of ${counted(pages)}` : "";
  for (const [id, other] of Object.entries({ previous: page - 1, next: page + 1 })) {
    const link = document.getElementById(id);
    link.href = addressOf({ ...view, page: other });
    link.hidden = other < 1 || other > pages;
  }
  shown.ariaBusy = false;
}

// The view that is left gets its address first, so that Back returns to it even if the reader only scrolled here.
function go(changes, replacing = false) {
  const next = viewOf({ ...view, page: 1, ...changes });
  history.replaceState(null, "", addressOf(replacing ? next : view));
  if (!replacing) history.pushState(null, "", addressOf(next));
  show(next);
}

async function follow() {
  const [anchor, query] = location.hash.slice(1).split("?");
  const ours = anchor === "examples";
  if (view && !ours) return;
  if (ours) document.getElementById(anchor).scrollIntoView();
  await show(ours ? Object.fromEntries(new URLSearchParams(query)) : {});
  if (!ours) document.querySelector(":target")?.scrollIntoView(); // the examples have moved what lies below them
}

if (form) {
  for (const set of sets) {
    set.strips = new Map(set.frames.map(([clip, image]) => [JSON.stringify(clip), image]));
    set.systems.forEach((system, place) => (system.place = place));
  }
  const pairs = sets.flatMap((set) => set.pairs.map((pair) => [`${pair.a} ${pair.b}`, pair.title, pair.group]));
  fillMenu(form.pair, Map.groupBy(pairs, (item) => item[2]));
  form.pair.prepend(html("option", { value: "", hidden: "" }, "Your own choice of systems"));
  form.pair.parentElement.hidden = !pairs.length;
  fillMenu(form.a, systemGroups(sets));

  form.onsubmit = (event) => event.preventDefault();
  form.pair.onchange = () => {
    const [a, b] = form.pair.value.split(" ");
    go({ a, b });
  };
  for (const name of ["a", "b", "order"]) form[name].onchange = () => go({ [name]: form[name].value });
  form.q.oninput = () => go({ q: form.q.value }, view.q !== ""); // a search is one step back, however many keys it took
  document.querySelector(".pager").onclick = () => history.replaceState(null, "", addressOf(view));
  addEventListener("hashchange", follow);
  follow();
}
