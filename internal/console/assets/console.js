// Every page works without this script, except for copying and for the values of a chart.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const say = (text) => { document.getElementById("said").textContent = text; };
const on = (type, selector, handle) => document.addEventListener(type, (event) => {
  const element = event.target.closest?.(selector);
  if (element) handle(element, event);
});

// The server shows and reads times in the viewer's zone.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `hop_zone=${zone}; path=${document.documentElement.dataset.root}; max-age=31536000; samesite=lax`;
for (const element of all("[data-zone]")) element[element.tagName === "INPUT" ? "value" : "textContent"] = zone;

document.querySelector("[aria-invalid]")?.focus();

// A notice is for this visit only.
const address = new URL(location);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

function nameCountries() {
  const names = new Intl.DisplayNames("en", { type: "region" });
  for (const name of all("[data-names=country] bdi")) {
    if (/^[A-Z]{2}$/.test(name.textContent)) name.textContent = names.of(name.textContent);
  }
}
nameCountries();

on("click", "[data-copy]", async (button) => {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    // Over plain HTTP there is no clipboard to write to.
    const field = Object.assign(document.createElement("textarea"), { value: button.dataset.copy, className: "hidden" });
    button.after(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    button.focus();
    if (!copied) return say("It could not be copied.");
  }
  say("Copied.");
  const label = (button.dataset.label ??= button.textContent);
  button.classList.add("copied");
  button.textContent = label && "Copied";
  setTimeout(() => { button.classList.remove("copied"); button.textContent = label; }, 1500);
});

on("click", "#bookmarklet", (_, event) => { event.preventDefault(); say("Drag this to your bookmarks."); });

// Menus close on a click elsewhere, and on Escape.
on("click", "html", (_, event) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(event.target);
});
on("keydown", "html", (_, event) => {
  const menu = document.querySelector(".menu[open]"), search = document.querySelector("[type=search]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  } else if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// Filters apply as they are typed, and stay in the address.
let typing, loading;
async function filter(form) {
  clearTimeout(typing);
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const url = new URL(location.pathname, location);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  document.getElementById("results").ariaBusy = true;
  try {
    const page = new DOMParser().parseFromString(await (await fetch(url, { signal })).text(), "text/html");
    const results = page.getElementById("results");
    if (!results) return location.assign(url);
    document.getElementById("results").replaceWith(results);
    history.replaceState(null, "", url);
    nameCountries();
    say(results.dataset.count ? `${results.dataset.count} links shown.` : "Updated.");
  } catch {
    if (!signal.aborted) location.assign(url);
  }
}
on("input", "[data-live]", (form) => { clearTimeout(typing); typing = setTimeout(filter, 120, form); });
on("submit", "[data-live]", (form, event) => { event.preventDefault(); filter(form); });

on("change", "[data-all], [name=link]", (box) => {
  const boxes = all("[name=link]"), every = document.querySelector("[data-all]");
  if (box === every) for (const other of boxes) other.checked = box.checked;
  const chosen = boxes.filter((other) => other.checked).length;
  every.checked = chosen === boxes.length;
  every.indeterminate = chosen > 0 && !every.checked;
  document.querySelector("[data-chosen]").textContent = chosen ? `${chosen} selected` : "Select all";
});

on("click", "[data-rule]", (button) => {
  const rule = button.closest(".rule"), rules = document.getElementById("rules");
  if (button.dataset.rule === "add") {
    rules.append(document.getElementById("blank-rule").content.cloneNode(true));
    rules.lastElementChild.querySelector("input").focus();
  } else if (button.dataset.rule === "up") {
    rule.previousElementSibling?.before(rule);
    rule.querySelector("input").focus();
  } else {
    rule.remove();
    document.querySelector("[data-rule=add]").focus();
  }
});

// mark shows the point of a chart that choose picks, given the current one and the last.
function mark(plot, choose) {
  const points = plot.dataset.points.split(";"), last = points.length - 1;
  const index = Math.max(0, Math.min(last, choose(Number(plot.dataset.at ?? last), last)));
  const [label, clicks] = points[index].split("|");
  const line = document.createElement("div"), tip = line.appendChild(document.createElement("p"));
  const value = `${Number(clicks).toLocaleString("en")} ${clicks === "1" ? "click" : "clicks"}`;
  tip.append(label, Object.assign(document.createElement("b"), { textContent: value }));
  line.className = index > last / 2 ? "mark late" : "mark";
  line.style.left = `${(100 * index) / Math.max(last, 1)}%`;
  line.style.setProperty("--y", `${100 - (100 * clicks) / plot.dataset.top}%`);
  unmark(plot);
  plot.append(line);
  plot.dataset.at = index;
  return `${label}: ${value}`;
}
const unmark = (plot) => plot.querySelector(".mark")?.remove();
for (const type of ["pointermove", "pointerdown"]) {
  on(type, ".plot", (plot, event) => {
    const box = plot.getBoundingClientRect();
    mark(plot, (_, last) => Math.round((last * (event.clientX - box.left)) / box.width));
  });
}
on("pointerout", ".plot", (plot, event) => { if (event.pointerType === "mouse") unmark(plot); });
on("focusin", ".plot", (plot) => mark(plot, (at) => at));
on("focusout", ".plot", unmark);
on("keydown", ".plot", (plot, event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (step) {
    event.preventDefault();
    say(mark(plot, (at) => at + step));
  }
});

// An import is sent from here, so that its file stays chosen and both the report and the table come back.
on("submit", "#upload", async (form, event) => {
  event.preventDefault();
  const file = form.elements.file, progress = document.getElementById("progress");
  const tell = (text, bad) => Object.assign(progress, { textContent: text, className: bad ? "fault" : "soft grow" });
  const lock = (disabled) => { for (const button of all("button", form)) button.disabled = disabled; };
  if (file.files[0].size > form.dataset.limit) return tell(form.dataset.refusal, true);
  const body = new FormData(form, event.submitter);
  lock(true);
  tell("Sending and reading the file…");
  try {
    const answer = await fetch(location.pathname, { method: "POST", body, headers: { Accept: "multipart/form-data" } });
    if (answer.redirected) return location.assign(answer.url);
    const parts = answer.headers.get("Content-Type")?.startsWith("multipart/") && await answer.formData();
    const main = new DOMParser().parseFromString(parts ? parts.get("page") : await answer.text(), "text/html").getElementById("main");
    if (!main) return tell(`Something in front of hop answered ${answer.status}; it may limit the size or the time of uploads. Sending the file again adds nothing twice.`, true);
    const blank = main.querySelector("[name=file]");
    file.ariaInvalid = blank?.ariaInvalid;
    blank?.replaceWith(file);
    document.getElementById("main").replaceWith(main);
    if (parts) {
      const table = parts.get("table");
      Object.assign(document.getElementById("table"), { href: URL.createObjectURL(table), download: table.name }).click();
    }
    scrollTo(0, 0);
    document.querySelector("#report, [aria-invalid]")?.focus();
  } catch {
    tell("The upload broke off, or the file has changed. Choose it and send it again, which adds nothing twice.", true);
  } finally {
    lock(false);
  }
});
