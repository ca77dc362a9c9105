// The one tooltip. A hovering one goes as soon as anything moves under it. A pinned one, from a tap
// or a key, scrolls with the page and stays until the next tap or Escape.
/* global element */
/* exported showTip, pinTip, hideTip, hideHoverTip */

const tip = element("div", { id: "tip", role: "status", hidden: "" });
let tipIsPinned = false;
document.body.append(tip);

// `x` and `y` are in the window. The first line is the title.
function showTip(x, y, [title, ...lines]) {
  const gap = 14;
  const room = document.documentElement.clientWidth;
  const rows = lines
    .filter((line) => line && line !== title)
    .map((line) => element("div", {}, line));
  tip.replaceChildren(element("strong", {}, title), ...rows);
  tip.style.left = "0";
  tip.hidden = tipIsPinned = false;
  const fitsBelow = y + gap + tip.offsetHeight <= innerHeight;
  tip.style.left = `${scrollX + Math.max(0, Math.min(x + gap, room - tip.offsetWidth - 4))}px`;
  tip.style.top = `${Math.max(0, scrollY + (fitsBelow ? y + gap : y - gap - tip.offsetHeight))}px`;
}

// `x` and `y` are within `owner`.
function pinTip(owner, x, y, lines) {
  const box = owner.getBoundingClientRect();
  showTip(box.left + x, box.top + y, lines);
  tipIsPinned = true;
}

function hideTip() {
  tip.hidden = true;
}

function hideHoverTip() {
  tip.hidden = tip.hidden || !tipIsPinned;
}

addEventListener("scroll", hideHoverTip, true);
addEventListener("pointerdown", hideTip, true);
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
