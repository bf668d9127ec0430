// Search and sorting. The tables are whole without this script.

const order = new Intl.Collator(undefined, { numeric: true });

/** @param {string} query Words that a row must all have. */
function search(query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const table of document.querySelectorAll("table")) {
    const rows = Array.from(table.tBodies[0].rows);
    for (const row of rows) {
      const text = (row.textContent ?? "").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    const count = shown < rows.length ? `${shown} of ${rows.length}` : `${shown}`;
    table.closest("section")?.querySelector("output")?.replaceChildren(count);
  }
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const before = heading.ariaSort;
  const descends = before ? before === "ascending" : heading.classList.contains("number");
  for (const other of table.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = descends ? "descending" : "ascending";
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell.dataset.key ?? cell.textContent ?? "" };
  });
  keyed.sort((a, b) => order.compare(a.key, b.key) * (descends ? -1 : 1));
  table.tBodies[0].replaceChildren();
  for (const { row } of keyed) table.tBodies[0].append(row);
}

const box = document.querySelector("input");
box?.addEventListener("input", () => search(box.value));
for (const table of document.querySelectorAll("table")) {
  for (const heading of table.rows[0].cells) heading.addEventListener("click", () => sortBy(table, heading));
}
