"use strict";

// Numbers sort as numbers and before text. Cells without a value stay last in both directions.
function sortKey(cell) {
  const text = cell.textContent.trim();
  const clock = text.match(/^(?:at )?(?:(\d+) h ?)?(?:(\d+) min ?)?(?:([\d.]+) s)?$/);
  const seconds = clock && 3600 * (clock[1] || 0) + 60 * (clock[2] || 0) + Number(clock[3] || 0);
  const number = clock ? seconds : parseFloat(text.replace(/,(?=\d{3})/g, ""));
  return { text, number, missing: text === "" || text === "-" };
}

const collator = new Intl.Collator("en", { numeric: true });

function compareKeys(a, b) {
  return isNaN(a.number) - isNaN(b.number) || a.number - b.number || collator.compare(a.text, b.text);
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => ({ row, key: sortKey(row.cells[heading.cellIndex]) }));
  rows.sort((a, b) => a.key.missing - b.key.missing || direction * compareKeys(a.key, b.key));
  for (const { row } of rows) body.append(row);
}

function openCampaign(hash) {
  const section = document.getElementById(hash.slice(1));
  if (section) section.open = true;
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest(".sortable th");
  if (heading) sortBy(heading);
  const link = event.target.closest("a");
  if (link) openCampaign(link.hash);
});
openCampaign(location.hash);
