// The pages work without this. It keeps them up to date, and adds a few conveniences.

const main = document.querySelector("main");
const announce = (text) => (document.getElementById("announcer").textContent = text);
let leaving = false;

// Take the changed parts of this page from a fresh copy, without losing the reader's place.
function update(fresh) {
  main.classList.add("updated");
  main.dataset.version = fresh.dataset.version;
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const old = document.getElementById(part.id);
    for (const { id } of old.querySelectorAll("details[open]")) {
      part.querySelector(`#${id}`)?.setAttribute("open", "");
    }
    if (old.isEqualNode(part)) continue;
    const focused = old.contains(document.activeElement) && document.activeElement.id;
    old.replaceWith(part);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    if (old.dataset.live !== part.dataset.live) announce(part.dataset.live);
  }
}

async function look() {
  const version = await fetch(`${main.dataset.room}/version`, { cache: "no-store" });
  if (version.status === 404) return location.reload(); // the room was closed
  if (!version.ok || (await version.text()) === main.dataset.version) return;
  const page = await fetch(location.href);
  if (!page.ok) return;
  const fresh = new DOMParser().parseFromString(await page.text(), "text/html").querySelector("main");
  if (leaving) return;
  if (fresh.dataset.stage === main.dataset.stage) update(fresh);
  else location.reload();
}

async function watch() {
  // A failed look is a phone out of range, or a restart: the next one will do.
  if (!document.hidden && !leaving) await look().catch(() => {});
  setTimeout(watch, 1000);
}

if (main.dataset.stage) watch();

addEventListener("pageshow", () => (leaving = false));
addEventListener("submit", (event) => {
  const { ask } = event.target.dataset;
  if (ask && !confirm(ask)) event.preventDefault();
  else leaving = true;
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    // navigator.clipboard does not exist on plain HTTP, which is what a home network has.
    getSelection().selectAllChildren(document.getElementById(button.dataset.copy));
    button.textContent = announce(document.execCommand("copy") ? "Copied" : "Copy it from below");
  });
}

for (const button of document.querySelectorAll("[data-back]")) {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
}
