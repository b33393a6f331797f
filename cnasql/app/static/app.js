// Sends what the user does to the server, one request at a time, and shows the HTML that comes back.

import { edited, morph } from "./morph.js";

const byId = (id) => document.getElementById(id);
const here = () => location.pathname + location.search;

const queue = [];
let isSending = false;
let polling = null;
let dragged = null;
let gesture = 0;
const awaitedDownloads = new Set();

/** A request replaces a waiting one from the same slider, so a drag never builds a backlog. */
function send(request) {
  if (request.slider && queue.at(-1)?.slider === request.slider) queue.pop();
  queue.push(request);
  polling?.abort();
  if (!isSending) drain();
}

async function drain() {
  isSending = true;
  while (queue.length) {
    const request = queue.shift();
    document.body.classList.add("sending");
    await exchange(request.url ?? here(), request.options, () => {
      const isStillAhead = request.field === dragged || queue.some((later) => later.field === request.field);
      if (!isStillAhead && !request.field?.isTyping) edited.delete(request.field);
    });
    request.then?.();
    document.body.classList.remove("sending");
    document.body.offsetWidth; // restarts the delay before results fade
  }
  isSending = false;
  poll();
}

async function poll() {
  while (!isSending && byId("frame").hasAttribute("data-busy") && byId("offline").hidden) {
    if (!(await refresh())) return;
  }
}

function refresh() {
  polling?.abort();
  polling = new AbortController();
  return exchange(here(), { signal: polling.signal, headers: { "X-Cnasql": "poll" } });
}

async function exchange(url, options, beforeShowing) {
  try {
    const response = await fetch(url, { headers: { "X-Cnasql": "frame" }, ...options });
    const html = await response.text();
    if (options?.signal?.aborted) return false;
    if (!response.ok) throw new Error(html);
    if (response.headers.get("X-Screen")) history.pushState(null, "", response.headers.get("X-Screen"));
    beforeShowing?.();
    show(html);
    return true;
  } catch (error) {
    if (error.name !== "AbortError") byId("offline").hidden = false;
    return false;
  }
}

function show(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const focused = document.activeElement;
  morph(byId("frame"), template.content.getElementById("frame"));
  if (!focused.isConnected) (byId(focused.id) ?? byId("main")).focus({ preventScroll: true });
  document.title = `${byId("frame").dataset.title} · cnasql`;
  byId("offline").hidden = true;
  document.querySelectorAll("[data-filters]").forEach(filter);
  for (const id of awaitedDownloads) {
    if (byId(id)?.matches("a") && awaitedDownloads.delete(id)) byId(id).click();
  }
}

function act(control, values = {}) {
  const order = {
    action: control.dataset.act,
    arguments: { ...JSON.parse(control.dataset.arguments), ...values },
    place: control.id,
    gesture: control.type === "range" ? `${performance.timeOrigin}-${gesture}` : null,
  };
  const headers = { "Content-Type": "application/json" };
  send({
    options: { method: "POST", headers, body: JSON.stringify(order) },
    field: control,
    slider: control.type === "range" && control,
  });
}

function visit(url) {
  const isOtherScreen = new URL(url).pathname !== location.pathname;
  history.pushState(null, "", url);
  awaitedDownloads.clear();
  send({ url, then: () => arrive(isOtherScreen) });
}

function arrive(isOtherScreen) {
  const target = byId(decodeURIComponent(location.hash.slice(1)));
  if (target) {
    target.closest("details")?.setAttribute("open", "");
    target.focus();
  } else if (isOtherScreen) {
    scrollTo(0, 0);
    byId("main").focus({ preventScroll: true });
  }
}

function slide(slider) {
  const { least = -Infinity, most = Infinity } = slider.dataset;
  slider.value = Math.min(Math.max(slider.valueAsNumber, least), most);
  byId(slider.dataset.echo).value = slider.value;
  act(slider, { value: slider.value });
}

function filter(field) {
  const wanted = field.value.trim().toLowerCase();
  for (const item of byId(field.dataset.filters).children) item.hidden = !item.textContent.toLowerCase().includes(wanted);
}

/** Data go first, so that an analysis file that came with them finds them. */
function upload(files) {
  const isAnalysis = (file) => Number(file.name.toLowerCase().endsWith(".toml"));
  for (const file of [...files].sort((a, b) => isAnalysis(a) - isAnalysis(b))) {
    const query = new URLSearchParams({ name: file.name });
    const fits = file.size <= byId("frame").dataset.uploadLimit;
    if (!fits) query.set("too-large", "");
    if (byId("upload")?.hasAttribute("data-keep-settings")) query.set("keep", "");
    byId("uploading").hidden = false;
    const then = () => (byId("uploading").hidden = true);
    send({ url: `${location.pathname}?${query}`, options: { method: "PUT", body: fits ? file : "" }, then });
  }
}

addEventListener("click", (event) => {
  const control = event.target.closest("a[href], button");
  if (control?.matches("button[data-act]")) {
    if (control.hasAttribute("data-downloads")) awaitedDownloads.add(control.id);
    act(control);
  } else if (control?.matches("[data-copies]")) {
    navigator.clipboard.writeText(byId(control.dataset.copies).textContent).then(() => (control.textContent = "Copied"));
  } else if (control?.matches("a:not([download], .skip)") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    visit(control.href);
  }
});

addEventListener("input", ({ target }) => {
  if (target.dataset.filters) filter(target);
  if (!target.dataset.act) return;
  edited.add(target);
  if (target.type === "range") slide(target);
  else target.isTyping = true;
});

addEventListener("change", ({ target }) => {
  target.isTyping = false;
  if (target.type === "file") {
    upload(target.files);
    target.value = "";
  } else if (target.dataset.act && target.type !== "range") {
    act(target, { value: target.type === "checkbox" ? target.checked : target.value });
  }
});

addEventListener("submit", (event) => {
  event.preventDefault();
  act(event.target, Object.fromEntries(new FormData(event.target)));
});

addEventListener("pointerdown", ({ target }) => {
  gesture += 1;
  dragged = target.type === "range" ? target : null;
});

addEventListener("pointerup", () => {
  if (!isSending) edited.delete(dragged);
  dragged = null;
});

addEventListener("focusout", ({ target }) => {
  if (target.isTyping) edited.delete(target); // it was typed in, but not changed
  target.isTyping = false;
});

addEventListener("keydown", (event) => {
  if (!event.repeat) gesture += 1;
  if (event.key === "Enter" && !event.shiftKey && event.target.matches("textarea[data-act]") && event.target.isTyping) {
    event.target.dispatchEvent(new Event("change", { bubbles: true }));
  }
  if (!(event.ctrlKey || event.metaKey)) return;
  const key = event.key.toLowerCase();
  const button = { s: "save", y: "redo", z: event.shiftKey ? "redo" : "undo" }[key];
  const isForTheField = key !== "s" && event.target.matches("input:not([type=range], [type=checkbox]), textarea");
  if (button && !isForTheField) {
    event.preventDefault();
    if (event.target.isTyping) event.target.blur();
    byId(button)?.click();
  }
});

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(event.dataTransfer.files);
});

addEventListener("popstate", () => send({ url: here() }));
// Another tab, or another program, may have changed the analysis or its data.
addEventListener("focus", () => isSending || refresh().then(poll));

arrive(false);
poll();
