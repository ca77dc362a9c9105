// Draws the report: the verdict first, then the timeline and the sections.
/* global element, card, list, printable, quantity, drawTable, drawSource, drawPlot, drawTimeline */
/* global stackWideTables */

const MOST_FINDINGS = 200;

function drawFigure(figure) {
  const needsRole = ["bound", "prediction"].includes(figure.role);
  const named = needsRole && !/bound|predict/.test(figure.label);
  return element(
    "div",
    "figure",
    element("div", "faint", figure.label, named && element("span", "tag", figure.role)),
    element("div", "value", quantity(figure.value, figure.unit)),
    element("div", "faint about", figure.about),
  );
}

function drawHeader(report) {
  const origin = element(
    "p",
    "faint",
    element("code", {}, `makespan ${report.command}`),
    " ",
    report.subject,
  );
  if (report.status !== "ok") {
    origin.append(element("span", "tag error", report.status));
  }
  const figures = element("div", "figures", list(report.figures).map(drawFigure));
  return element("header", {}, origin, element("h1", {}, report.headline), figures);
}

// A column counts bytes of UTF-8. One at the start of a line stands for its whole statement.
function drawExcerpt({ excerpt, line, column }) {
  const bytes = new TextEncoder().encode(excerpt.replace(/\t/g, " "));
  const decode = (from, to) => new TextDecoder().decode(bytes.slice(from, to));
  const split = column ? column - 1 : bytes.length;
  const pattern = decode(0, split).trim() ? /^(\w+|.?)(.*)$/su : /^(.*?)(\s*)$/su;
  const [, word, rest] = decode(split).match(pattern);
  const number = element("span", "faint", `${line} | `);
  return element("pre", {}, number, decode(0, split), word && element("mark", {}, word), rest);
}

function drawRemark(remark, severity) {
  const place = [remark.file, remark.line, remark.column].filter(Boolean).join(":");
  const tag = element("span", `tag ${severity}`, severity);
  const message = element(
    "p",
    {},
    tag,
    place && element("code", "faint", `${place} `),
    remark.message,
  );
  return element("div", "remark", message, remark.excerpt && drawExcerpt(remark));
}

function drawFindings(title, findings) {
  const shown = findings.slice(0, MOST_FINDINGS).map((finding) => {
    const notes = list(finding.notes).map((note) => drawRemark(note, "note"));
    return element("div", "finding", drawRemark(finding, finding.severity), notes);
  });
  const omitted = findings.length - shown.length;
  const omission = omitted > 0 && element("p", "faint", `${omitted} more are in the JSON report.`);
  return shown.length > 0 && card(title, shown, omission);
}

function drawBar(fraction, kind) {
  const width = 100 * Math.max(0, Math.min(1, fraction || 0));
  return element("div", `bar ${kind}`, element("div", { style: `width: ${width}%` }));
}

// More of just one of several resources that share the bound would not be enough.
function describeLimit(resource, limiting) {
  const others = limiting.filter((other) => other !== resource);
  const company = others.length === 1 ? others[0].name : `${others.length} others`;
  return others.length ? `limits it, with ${company}` : "limits it";
}

function drawResources(report) {
  const limiting = list(report.resources).filter((resource) => resource.limits);
  const rows = list(report.resources).flatMap((resource) => [
    element("span", "", resource.name),
    drawBar(resource.load, resource.limits ? "limits" : ""),
    element("span", "number", quantity(resource.load, "%")),
    element(
      "span",
      "faint",
      resource.note,
      resource.limits && element("span", "tag warning", describeLimit(resource, limiting)),
    ),
  ]);
  const notes = list(report.notes).map((note) => element("p", "note-line", note));
  const bars = rows.length > 0 && element("div", "bars", rows);
  return (bars || notes.length > 0) && card(bars ? "Load" : "Notes", bars, notes);
}

function describeGain(gain) {
  return gain ? `${quantity(Math.abs(gain), "%")} ${gain > 0 ? "less" : "more"}` : "no gain";
}

function drawWhatIf(rows) {
  const allEstimates = rows.every((row) => row.estimate);
  const greatest = rows.reduce((most, row) => Math.max(most, row.gain), 0);
  const cells = rows.flatMap((row) => [
    element("span", "", row.change, row.note && element("div", "faint about", row.note)),
    drawBar(row.gain / greatest, "gain"),
    element("span", "number", quantity(row.after, row.unit)),
    element(
      "span",
      "faint",
      describeGain(row.gain),
      row.estimate && !allEstimates && element("span", "tag", "estimate"),
    ),
  ]);
  const title = allEstimates ? "What if (estimates)" : "What if";
  return rows.length > 0 && card(title, element("div", "bars", cells));
}

// The column at which every line's text starts after a label, as in a list of questions; or 0.
function labelWidth(lines) {
  const width = (lines[0].match(/^\S.{0,18}? {2,}(?=\S)/) || [""])[0].length;
  return lines.every((line) => /^ {2}\S/.test(line.slice(width - 2))) ? width : 0;
}

// Bars drawn in text must not wrap. Labelled lines wrap beside or under their labels.
function drawProse(lines) {
  const hasBars = lines.some((line) => /[█░]|\d {2,}\|/.test(line));
  const width = hasBars ? 0 : labelWidth(lines);
  if (!width) {
    const rows = lines.map((line) => element("div", {}, line || " "));
    return element("pre", hasBars ? "" : "prose", rows);
  }
  const items = lines.flatMap((line) => [
    line.slice(0, width).trim() && element("dt", {}, line.slice(0, width).trim()),
    element("dd", {}, line.slice(width)),
  ]);
  return element("dl", {}, items);
}

function drawSection(section, linkRow) {
  if (list(section.series).some((series) => list(series.points).length)) {
    return card(section.title, drawPlot(section));
  }
  if (list(section.rows).length) {
    const table = section.kind === "source" ? drawSource(section) : drawTable(section, linkRow);
    return card(section.title, table);
  }
  const lines = list(section.lines).map(String);
  return lines.length > 0 && card(section.title, drawProse(lines));
}

function drawFooter(report) {
  const options = Object.entries(report.options || {}).map(([name, value]) => `${name}: ${value}`);
  const drawList = (title, lines) =>
    lines.length > 0 &&
    card(
      title,
      element(
        "ul",
        {},
        lines.map((line) => element("li", {}, line)),
      ),
    );
  return element(
    "div",
    "pair",
    drawList("Assumed", list(report.assumptions)),
    drawList("Options", options),
  );
}

// One damaged part of a report does not cost the others.
function attempt(draw, ...inputs) {
  try {
    return draw(...inputs);
  } catch (error) {
    return element("p", "card failure", `This part could not be drawn: ${error.message}`);
  }
}

function drawReport(report) {
  const findings = (advice) =>
    list(report.findings).filter((finding) => (finding.severity === "advice") === advice);
  const sections = Object.values(report.sections || {}).filter(Boolean);
  const timeline = report.timeline ? attempt(drawTimeline, report.timeline) : {};
  const drawAll = (wanted) =>
    sections.filter(wanted).map((section) => attempt(drawSection, section, timeline.linkRow));
  return [
    attempt(drawHeader, report),
    attempt(() => drawFindings("Findings", findings(false))),
    element(
      "div",
      "pair",
      attempt(drawResources, report),
      attempt(drawWhatIf, list(report.what_if)),
    ),
    timeline instanceof Node ? timeline : timeline.card,
    element(
      "div",
      "pair",
      drawAll((section) => section.kind === "plot"),
    ),
    attempt(() => drawFindings("Advice", findings(true))),
    ...drawAll((section) => section.kind !== "plot" && !section.detail),
    ...drawAll((section) => section.kind === "source" && section.detail),
    ...drawAll((section) => !["plot", "source"].includes(section.kind) && section.detail),
    attempt(drawFooter, report),
    element("footer", "faint", `Makespan ${report.version}`),
  ];
}

const report = JSON.parse(document.getElementById("report").textContent);
document.title = printable(`${report.subject || report.command} - Makespan`);
document.getElementById("page").replaceChildren(...drawReport(report).filter(Boolean));
stackWideTables();
addEventListener("resize", stackWideTables);
