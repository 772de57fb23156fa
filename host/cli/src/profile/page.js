// A click marks a line and its instructions, and brings the first of them into the other pane.
document.addEventListener("click", ({ target }) => {
  const row = target.closest("[data-line]");
  if (!row) return;
  const section = row.closest("section");
  const alike = `[data-line="${row.dataset.line}"]`;
  section.querySelectorAll(".chosen").forEach((it) => it.classList.remove("chosen"));
  section.querySelectorAll(alike).forEach((it) => it.classList.add("chosen"));
  for (const pane of section.querySelectorAll(".pane")) {
    const first = pane.querySelector(`${alike}:not(.idle)`) ?? pane.querySelector(alike);
    if (first && !pane.contains(row)) pane.scrollTop = first.offsetTop - pane.clientHeight / 3;
  }
});
