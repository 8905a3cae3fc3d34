// The pages work without this. It sends forms without leaving the page, and keeps the page current.

const POLL = 1200; // milliseconds between looks at the room
const SETTLE = 500; // for which a control that has just appeared, moved or changed ignores taps
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Updating the page

// Make `old` like `fresh`, keeping what was typed, ticked, opened or focused.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const key = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const unused = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const place = unused.findIndex((node) => key(node) === key(child));
    return [place < 0 ? null : unused.splice(place, 1)[0], child];
  });
  unused.forEach((node) => node.remove());
  pairs.forEach(([match, child], place) => {
    const node = match ?? child;
    if (old.childNodes[place] !== node) old.insertBefore(node, old.childNodes[place] ?? null);
    if (match) morph(match, child);
  });
}

// Where each control is, and what it would send.
function controls() {
  const meaning = (control) => {
    const { top, left } = control.getBoundingClientRect();
    const fields = control.form ? all("[type=hidden]", control.form).map((field) => field.value) : [];
    return [Math.round(top / 8), Math.round(left / 8), control.value, ...fields].join();
  };
  return new Map(all("main :is(button, a, [type=checkbox])").map((each) => [each, meaning(each)]));
}

function show(reply) {
  const old = byId("page");
  const fresh = reply.document.getElementById("page");
  const [before, said] = [controls(), announcements()];
  const isNewScreen = fresh.dataset.screen !== old.dataset.screen;
  localise(fresh);
  if (isNewScreen) {
    old.replaceWith(fresh);
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  } else {
    morph(old, fresh);
    if (announcements() !== said) byId("announcer").textContent = announcements();
  }
  document.title = reply.document.title;
  if (reply.url) history.replaceState(null, "", reply.url);
  // A finger that was already on its way must not land on something that it has not seen.
  for (const [control, meaning] of controls()) {
    if (before.get(control) !== meaning) control.animate({ pointerEvents: ["none", "none"] }, SETTLE);
  }
}

const announcements = () => all("[data-announce]").map((each) => each.textContent.trim()).join(" ");

function localise(root) {
  for (const time of all("time", root)) {
    const style = "clock" in time.dataset ? { timeStyle: "short" } : { dateStyle: "medium" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

let toastTimer;
function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 6000);
}

// Talking to the server

async function load(url, { headers, ...options }) {
  const response = await fetch(url, { ...options, headers: { Accept: "text/html", ...headers } });
  const document = new DOMParser().parseFromString(await response.text(), "text/html");
  const screen = document.getElementById("page")?.dataset.screen;
  return { status: response.status, url: response.redirected && response.url, document, screen };
}

const pending = new Set(); // taps on their way, by what they send
let queue = Promise.resolve();
let taps = 0;

async function send(url, body) {
  const reply = await load(url, { method: "POST", body }).catch(() => null);
  if (reply?.screen && reply.screen !== "problem") {
    if (pending.size > 1) return; // the reply to the last tap shows them all
    all("[popover]").forEach((sheet) => sheet.hidePopover?.());
    show(reply);
    byId("error")?.scrollIntoView({ block: "center" });
  } else {
    const problem = reply?.document.querySelector("main [role=alert]")?.textContent;
    toast(problem ?? "No connection, so that tap was not saved. Try it again.");
  }
}

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const fields = new FormData(form);
  if (submitter?.name) fields.append(submitter.name, submitter.value);
  const url = form.getAttribute("action");
  const tap = url + new URLSearchParams(fields);
  if (pending.has(tap)) return; // a double tap
  pending.add(tap);
  taps += 1;
  submitter?.setAttribute("aria-busy", "true");
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  queue = queue.then(() => send(url, body)).catch(reportError).then(() => {
    pending.delete(tap);
    submitter?.removeAttribute("aria-busy");
  });
});

async function look() {
  const { version, stage, follow } = byId("page").dataset;
  if (!version || document.hidden || pending.size) return;
  const tapsBefore = taps;
  const reply = await load(location.href, { headers: { "Settee-Version": version } });
  if (taps !== tapsBefore) return;
  if (reply.status === 404) return location.reload(); // the room was closed
  if (reply.status === 403 || reply.status === 422) return location.assign(location.pathname); // or this seat has gone
  if (reply.status === 429) await new Promise((resume) => setTimeout(resume, 4 * POLL)); // leave room for taps
  if (reply.status !== 200) return;
  const now = reply.document.getElementById("page").dataset.stage;
  if (follow && now !== stage && now !== "gathering") location.assign(follow);
  else show(reply);
}

async function watch() {
  await look().catch(() => {}); // a phone out of range, or a restart: the next look will do
  setTimeout(watch, POLL);
}

// Conveniences

addEventListener("click", ({ target }) => {
  if (target.closest("[data-back]")) history.back();
  const button = target.closest("[data-copy]");
  if (!button) return;
  // navigator.clipboard does not exist on plain HTTP, which is what a home network has.
  getSelection().selectAllChildren(byId(button.dataset.copy));
  toast(document.execCommand("copy") ? "Copied." : "Copy the link from below the code.");
});

document.documentElement.classList.add("with-script");
localise(document);
setTimeout(watch, POLL);
