// Shows one step at a time. Without this script, and in print, all of them are shown.
const steps = [...document.querySelectorAll(".step")];
const links = [...document.querySelectorAll("nav a")];
const source = document.getElementById("source");
const strikers = source.dataset.after.split(" ");
const order = ["text", "entities", "words", "fold", "stopwords", "rank", "result"];
let current = 0;

function show(number) {
  current = number;
  steps.forEach((step, each) => step.classList.toggle("current", each === number));
  links.forEach((link, each) => (link.ariaCurrent = each === number ? "step" : null));
  const passed = order.slice(0, order.indexOf(steps[number].id) + 1);
  source.dataset.after = strikers.filter((name) => passed.includes(name)).join(" ");
}

function followAddress() {
  show(Math.max(0, steps.findIndex((step) => `#${step.id}` === location.hash)));
}

addEventListener("keydown", (event) => {
  const next = { ArrowLeft: current - 1, ArrowRight: current + 1 }[event.key];
  if (steps[next] && !event.altKey && !event.ctrlKey && !event.metaKey) {
    show(next);
    location.replace(`#${steps[next].id}`);
  }
});
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => (source.dataset.after = strikers.join(" ")));
addEventListener("afterprint", followAddress);
document.body.classList.add("stepping");
followAddress();
