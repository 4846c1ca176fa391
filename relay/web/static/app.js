// The server renders every page. This keeps one current, sends the person's actions, and adds keys.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const root = document.documentElement;

// The token moves from the address to this origin's storage, which other ports can't read.
const address = new URL(location);
if (address.searchParams.has("token") && root.dataset.version) {
  localStorage.setItem("token", address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

// Staying current

/** Make `old` like `fresh`, keeping what the person has opened, typed, focused or scrolled. */
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.open && old.matches("dialog")) return; // what is being confirmed must not change underneath
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
  const unused = [...old.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const index = unused.findIndex((node) => key(node) === key(child));
    if (index < 0) return child;
    const [kept] = unused.splice(index, 1);
    morph(kept, child);
    return kept;
  });
  unused.forEach((node) => node.remove());
  children.forEach((child, index) => {
    if (old.childNodes[index] !== child) old.insertBefore(child, old.childNodes[index] ?? null);
  });
}

let refreshes = 0;
async function refresh() {
  const mine = ++refreshes;
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine !== refreshes || !$("#app", fresh)) return;
  document.title = fresh.title;
  root.dataset.version = fresh.documentElement.dataset.version;
  morph($("#app"), $("#app", fresh));
}

let timer;
async function pulse() {
  try {
    const response = await fetch(`/v1/pulse?lang=${root.dataset.language}`);
    root.dataset.link = response.ok ? "live" : "lost";
    if (response.ok && (await response.json()).version !== root.dataset.version) await refresh();
  } catch {
    root.dataset.link = "lost";
  }
  clearTimeout(timer);
  timer = setTimeout(pulse, document.hidden || root.dataset.link === "lost" ? 5000 : 1000);
}

// Actions

function toast(kind, message, hint = "") {
  const note = $(`#toast-${kind}`).content.firstElementChild.cloneNode(true);
  if (message) $(".message", note).textContent = message;
  $(".hint", note).textContent = hint;
  note.onclick = () => note.remove();
  $("#toasts").replaceChildren(note);
  if (kind === "applied" || kind === "copied") setTimeout(() => note.remove(), 6000);
}

// Until an answer arrives, sending the same thing again repeats the request, so it is applied once.
const unanswered = new Map();
// An inbox item whose row has changed is refused once. Sent again, it names the row as it is now.
const seenAgain = new WeakMap();
let sending = false;

async function send(form, button) {
  const url = `${form.getAttribute("action")}&lang=${root.dataset.language}`;
  const body = JSON.stringify({ expect: seenAgain.get(form), ...Object.fromEntries(new FormData(form, button)) });
  if (!unanswered.has(url + body)) unanswered.set(url + body, crypto.randomUUID());
  const headers = {
    Authorization: `Bearer ${localStorage.getItem("token")}`,
    "Content-Type": "application/json",
    "Idempotency-Key": unanswered.get(url + body),
  };
  const answer = await (await fetch(url, { method: "POST", headers, body })).json();
  unanswered.delete(url + body);
  form.closest("dialog")?.close();
  seenAgain.set(form, answer.error?.fingerprint);
  if (answer.error) return toast("refused", answer.error.message, answer.error.hint);
  const warnings = answer.warnings.map((warning) => `${warning.message}\n${warning.hint}`).join("\n");
  toast(answer.status !== "applied" ? "unsettled" : warnings ? "warned" : "applied", answer.message, warnings);
  form.reset();
}

document.addEventListener("submit", async (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (sending) return;
  sending = root.toggleAttribute("data-sending", true);
  try {
    await send(event.target, event.submitter);
    await refresh().catch(() => {}); // the next pulse reports a lost connection
  } catch {
    toast("lost");
  } finally {
    sending = root.toggleAttribute("data-sending", false);
  }
});

const remember = (name, value) => (document.cookie = `relay-${name}=${value}; path=/; max-age=31536000; samesite=strict`);

const CLICKS = {
  open: (id) => document.getElementById(id).showModal(),
  close: (_, button) => button.closest("dialog").close(),
  copy: (text) => navigator.clipboard.writeText(text).then(() => toast("copied", "", text)),
  speak(language) {
    remember("language", language);
    address.searchParams.delete("lang");
    history.replaceState(null, "", address);
    location.reload();
  },
  shade() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    remember("theme", root.dataset.theme);
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  for (const name in button?.dataset) CLICKS[name]?.(button.dataset[name], button);
});

document.addEventListener("change", (event) => {
  if (event.target.matches("form[method=get] select")) event.target.form.requestSubmit();
});

// Keys

function step(by) {
  const rows = $$("[data-row]").filter((row) => row.checkVisibility());
  const at = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(at + by, rows.length - 1))]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const modified = event.ctrlKey || event.metaKey;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Enter" && modified) event.target.form?.requestSubmit();
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (modified || event.altKey || $("dialog[open]")) return;
  const bound = $$("[data-key]").find((element) => element.dataset.key === event.key);
  if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else if (bound?.matches("input, textarea")) bound.focus();
  else if (bound) bound.click();
  else return;
  event.preventDefault();
});

if (root.dataset.version) {
  document.addEventListener("visibilitychange", pulse);
  pulse();
}
