// Draws the report.
const report = JSON.parse(document.getElementById("report").textContent);
document.getElementById("page").textContent = report.headline;
