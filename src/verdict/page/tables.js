// Sortable tables, and source with figures beside its lines.
/* global element, list, printable, quantity, bareQuantity, unitIsWord */
/* exported drawTable, drawSource, stackWideTables */

const ROWS_AT_FIRST = 25;
const LINES_SHOWN_WHOLE = 300;
const LINES_OF_CONTEXT = 3;
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

function heading(column) {
  const needsUnit = unitIsWord(column.unit) && !column.label.includes(column.unit);
  return needsUnit ? `${column.label} (${column.unit})` : column.label;
}

function cellText(row, column) {
  const value = row[column.key];
  if (typeof value !== "number") {
    return value;
  }
  const ownUnit = row.units && row.units[column.key];
  return ownUnit ? quantity(value, ownUnit) : bareQuantity(value, column.unit);
}

function isEmpty(value) {
  return value === null || value === undefined || value === "";
}

// Text that stands for a number, such as "+5.0%" or "2.50x", sorts by that number.
function sortKey(row, key) {
  return row.order && key in row.order ? row.order[key] : row[key];
}

// Empty cells come last either way, and numbers before text.
function sortedRows(rows, key, sign) {
  return rows.slice().sort((leftRow, rightRow) => {
    const [left, right] = [sortKey(leftRow, key), sortKey(rightRow, key)];
    if (isEmpty(left) || isEmpty(right)) {
      return isEmpty(left) - isEmpty(right);
    }
    if (typeof left !== typeof right) {
      return typeof left === "number" ? -1 : 1;
    }
    return sign * (typeof left === "number" ? left - right : NATURAL_ORDER.compare(left, right));
  });
}

// `linkRow` gives what a click on a row does, or null.
function drawTable(section, linkRow) {
  let rows = list(section.rows);
  let limit = rows.length > 2 * ROWS_AT_FIRST ? ROWS_AT_FIRST : Infinity;
  const columns = list(section.columns).filter((column) =>
    rows.some((row) => !isEmpty(row[column.key])),
  );
  const kinds = columns.map((column) =>
    rows.some((row) => typeof sortKey(row, column.key) === "number") ? "number" : "",
  );
  const body = element("tbody", {});
  const more = element("button", "more");
  const drawRow = (row) => {
    const follow = linkRow && columns.length > 0 && linkRow(row, columns);
    const cells = columns.map((column, i) => {
      const text = cellText(row, column);
      const kind = column.key === "judgement" ? `judged ${text}` : kinds[i];
      const link = { class: "link", title: "Show it on the timeline" };
      const attributes = { class: kind, "data-label": printable(heading(column)) };
      return element("td", attributes, follow && i === 0 ? element("button", link, text) : text);
    });
    const line = element("tr", follow ? "linked" : "", cells);
    if (follow) {
      line.addEventListener("click", () => getSelection().isCollapsed && follow());
    }
    return line;
  };
  const redraw = () => {
    body.replaceChildren(...rows.slice(0, limit).map(drawRow));
    more.hidden = rows.length <= limit;
    more.textContent = `Show more (${quantity(limit)} of ${quantity(rows.length)} rows)`;
  };
  const headings = columns.map((column, i) =>
    element("th", kinds[i], element("button", {}, heading(column))),
  );
  headings.forEach((cell, i) =>
    cell.addEventListener("click", () => {
      const was = cell.getAttribute("aria-sort");
      const descending = was ? was === "ascending" : kinds[i] === "number";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sortedRows(rows, columns[i].key, descending ? -1 : 1);
      redraw();
    }),
  );
  more.addEventListener("click", () => {
    limit *= 8;
    redraw();
  });
  redraw();
  const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  return [element("div", "scrolls", table), more];
}

// On a phone, a table that is too wide would show its names and none of its numbers. Its rows are
// then stacked: the name, and under it the other cells with their headings.
function stackWideTables() {
  for (const table of document.querySelectorAll("table:not(.source)")) {
    table.classList.remove("stacked");
    table.classList.toggle("stacked", table.offsetWidth > table.parentNode.clientWidth);
  }
}

// A cell is shaded by its share of the greatest in its column.
function heatCell(row, column, greatest) {
  const cell = element("td", "number heat", row && row[column.key] !== 0 && cellText(row, column));
  cell.dataset.label = heading(column); // a narrow window has no row of headings
  if (row && row[column.key] > 0) {
    cell.style.setProperty("--heat", row[column.key] / greatest);
  }
  return cell;
}

function drawSource(section) {
  const lines = String(section.text || "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  const columns = list(section.columns).slice(1);
  const rows = new Map(list(section.rows).map((row) => [row.line, row]));
  const greatest = columns.map((column) =>
    list(section.rows).reduce((most, row) => Math.max(most, row[column.key] || 0), 0),
  );
  const offsets = Array.from({ length: 2 * LINES_OF_CONTEXT + 1 }, (_, i) => i - LINES_OF_CONTEXT);
  const isShown = (number) =>
    lines.length <= LINES_SHOWN_WHOLE || offsets.some((offset) => rows.has(number + offset));
  const body = element("tbody", {});
  lines.forEach((line, index) => {
    const number = index + 1;
    if (isShown(number)) {
      const figures = columns.map((column, i) => heatCell(rows.get(number), column, greatest[i]));
      const code = element("td", "code", line.replace(/\t/g, "    "));
      const kind = number > 1 && !isShown(number - 1) ? "after-gap" : "";
      body.append(element("tr", kind, figures, element("td", "number faint", number), code));
    }
  });
  const headings = [...columns.map(heading), "line", ""].map((text) =>
    element("th", "number", text),
  );
  const head = element("thead", {}, element("tr", {}, headings));
  return element("div", "scrolls", element("table", "source", head, body));
}
