// Shows one view of the examples, and one of its lists. Without this script, all of them are on the page.
const menu = document.getElementById("view");
const views = [...document.querySelectorAll(".view")];
let listNumber = 0;

function show() {
  views.forEach((view, number) => (view.hidden = number !== Number(menu.value)));
  const view = views[menu.value];
  const lists = view.querySelectorAll(".list");
  const chosen = Math.min(listNumber, lists.length - 1);
  lists.forEach((list, number) => (list.hidden = number !== chosen));
  view.querySelectorAll("button").forEach((button, number) => {
    button.setAttribute("aria-pressed", number === chosen);
    button.onclick = () => {
      listNumber = number;
      show();
    };
  });
}

if (menu) {
  document.documentElement.classList.add("scripted");
  menu.onchange = show;
  show();
}
