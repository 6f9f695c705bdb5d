// Shows one step at a time. Without this script, and in print, all of them are shown.
const steps = [...document.querySelectorAll(".step")];
const links = [...document.querySelectorAll("nav a")];
const header = document.querySelector("header");
const source = document.getElementById("source");
const strikers = source.dataset.after.split(" ");
const order = ["text", "entities", "words", "fold", "stopwords", "rank", "result"];
let current = 0;

function show(number) {
  current = number;
  const stage = steps[number].dataset.stage ?? steps[number].id;
  steps.forEach((step, each) => step.classList.toggle("current", each === number));
  links.forEach((link) => (link.ariaCurrent = link.hash === `#${stage}` ? "step" : null));
  const passed = order.slice(0, order.indexOf(stage) + 1);
  source.dataset.after = strikers.filter((name) => passed.includes(name)).join(" ");
  scrollTo(0, 0);
  showFirstWords();
}

// A real page begins with a long head, in which nothing is left to see.
function showFirstWords() {
  const page = source.querySelector("pre");
  const words = [...page.childNodes].find((node) => node instanceof Text && node.data.trim());
  if (!words) return;
  const range = new Range();
  range.selectNode(words);
  page.scrollTop += range.getBoundingClientRect().top - page.getBoundingClientRect().top - 60;
}

function followAddress() {
  show(Math.max(0, steps.findIndex((step) => `#${step.id}` === location.hash)));
}

function step(direction) {
  if (!steps[current + direction]) return;
  show(current + direction);
  history.replaceState(null, "", `#${steps[current].id}`);
}

// A presenter's remote has only these two keys, so they must reach what is below the screen too.
function turnPage(direction) {
  const before = scrollY;
  const room = innerHeight - header.offsetHeight;
  if (direction > 0) {
    const boxes = [...document.querySelectorAll(".panel")]
      .filter((panel) => !panel.closest("details:not([open])"))
      .map((panel) => panel.getBoundingClientRect());
    const cutOff = boxes.find((box) => box.bottom > innerHeight + 1);
    const toItsTop = cutOff?.top - header.offsetHeight;
    if (cutOff) scrollBy(0, toItsTop > 1 ? toItsTop : 0.9 * room);
  } else {
    scrollBy(0, -0.9 * room);
  }
  if (scrollY === before) step(direction);
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target.matches("summary")) return;
  const action = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    PageUp: () => turnPage(-1),
    PageDown: () => turnPage(1),
    " ": () => turnPage(event.shiftKey ? -1 : 1),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => (source.dataset.after = strikers.join(" ")));
addEventListener("afterprint", followAddress);
document.body.classList.add("stepping");
followAddress();
