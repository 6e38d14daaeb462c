// Dropping lines, and the brief of those that are left.

const [brief, sheet, briefStatus] = ["brief", "sheet", "brief-status"].map(byId);
// US Letter is shorter than A4: 279 mm less the margins, with a little to spare.
const PAGE_PIXELS = (240 / 25.4) * 96;
const POINTS = [10.5, 10, 9.5, 9, 8.5, 8, 7.5, 7];

for (const button of document.querySelectorAll(".drop")) {
  button.onclick = () => {
    const line = button.closest(".line");
    const isDropped = line.classList.toggle("dropped");
    button.textContent = isDropped ? "Restore" : "Drop";
    sheet.querySelector(`[data-line="${line.id}"]`).hidden = isDropped;
    for (const quoted of sheet.querySelectorAll(`[data-unless="${line.id}"]`)) quoted.hidden = !isDropped;
  };
}

/** Set the largest print with which the brief fits one page, and say so if none does. */
function fitToPage() {
  sheet.classList.add("measured");
  const size = POINTS.find((points) => {
    sheet.style.fontSize = `${points}pt`;
    return sheet.scrollHeight <= PAGE_PIXELS;
  });
  sheet.classList.remove("measured");
  sheet.style.fontSize = "";
  sheet.style.setProperty("--fitted", `${size ?? POINTS[0]}pt`);
  briefStatus.textContent = size ? "" : "This is too long for one page. Drop some lines to shorten it.";
}

byId("open-brief").onclick = () => {
  brief.showModal();
  fitToPage();
};
byId("print").onclick = () => print();
byId("copy").onclick = () =>
  navigator.clipboard.writeText(sheet.innerText).then(
    () => (briefStatus.textContent = "Copied."),
    () => (briefStatus.textContent = "The browser refused. Select the text and copy it."),
  );
