// The page is whole without this. It adds the search box, wraps long names at their joints, and
// opens what a link or a printer needs.
"use strict";

for (const box of document.querySelectorAll("input[data-filters]")) {
  const list = document.getElementById(box.dataset.filters);
  const rows = [...list.querySelectorAll(".row")].map((row) => {
    const parts = row.querySelectorAll(".head .name, .head .badge");
    return { row, text: [...parts].map((part) => part.textContent).join(" ").toLowerCase() };
  });
  box.hidden = false;
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const { row, text } of rows) row.hidden = !words.every((word) => text.includes(word));
    for (const more of list.querySelectorAll("details.more")) more.open = words.length > 0;
    list.classList.toggle("filtered", words.length > 0);
    list.classList.toggle("empty", rows.every(({ row }) => row.hidden));
  });
}

for (const name of document.querySelectorAll(".name, h3, .verdict a")) {
  if (name.children.length || name.textContent.length < 24) continue;
  const parts = name.textContent.match(/[^/.:_]*[/.:_]*/g).filter(Boolean);
  name.replaceChildren(...parts.flatMap((part) => [part, document.createElement("wbr")]));
}

function openLinked() {
  let element = document.getElementById(location.hash.slice(1));
  for (; element; element = element.parentElement) {
    if (element.tagName === "DETAILS") element.open = true;
  }
}
addEventListener("hashchange", openLinked);
openLinked();

addEventListener("beforeprint", () => {
  for (const more of document.querySelectorAll("details.more")) more.open = true;
});
