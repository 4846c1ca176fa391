// The server renders every page. This keeps one current, sends the person's actions, and adds keys.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const root = document.documentElement;

// The token moves from the address to this origin's storage, which other ports can't read.
const address = new URL(location);
if (address.searchParams.has("token") && root.dataset.version) {
  localStorage.setItem("token", address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(history.state, "", address);
}

// Drafts. What is typed outlives an update, a reload and a visit to another page. It is sent with what the page
// expected when the typing began, so that it can't land on something that has come since.

const drafts = JSON.parse(sessionStorage.getItem("drafts") ?? "{}");
const nameOf = (form) => form.getAttribute("id"); // `form.id` may be a field
const sending = new Set();

function keepDraft(form, draft) {
  drafts[nameOf(form)] = draft && { ...draft, page: location.pathname + location.search };
  sessionStorage.setItem("drafts", JSON.stringify(drafts));
}

/** A draft whose form has gone, as when a question is answered elsewhere, moves to the top of the page. */
function rescueDrafts() {
  const box = $("#unsent textarea");
  for (const [name, draft] of Object.entries(drafts)) {
    const here = draft?.text && draft.page === location.pathname + location.search;
    if (!box || !here || sending.has(name) || document.getElementById(name)) continue;
    delete drafts[name];
    box.value = [drafts.unsent?.text, draft.text].filter(Boolean).join("\n\n");
    keepDraft(box.form, { text: box.value });
    if (document.activeElement === document.body) box.focus(); // or the next letters would act as keys
  }
}

function restoreDrafts() {
  for (const field of $$("form :is(textarea, input:not([type=hidden]))")) {
    const text = drafts[nameOf(field.form)]?.text;
    if (text === undefined || field.value === text) continue;
    keepDraft(field.form, drafts[nameOf(field.form)]); // this address may be another
    field.value = text;
    field.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("input", ({ target: field }) => {
  if (!field.matches("textarea, input") || field.closest("dialog")) return;
  const expect = drafts[nameOf(field.form)]?.expect ?? field.form.elements.expect?.value;
  keepDraft(field.form, field.value === field.defaultValue ? undefined : { text: field.value, expect });
});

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
  unused.forEach((node) => node.matches?.("dialog[open]") || node.remove());
  children.forEach((child, index) => {
    // An element that is moved loses the focus, so spare text before it moves instead.
    const stays = child.parentNode === old && child.nodeType === Node.ELEMENT_NODE;
    while (stays && old.childNodes[index].nodeType === Node.TEXT_NODE) old.append(old.childNodes[index]);
    if (old.childNodes[index] !== child) old.insertBefore(child, old.childNodes[index] ?? null);
  });
}

function settle() {
  rescueDrafts();
  restoreDrafts();
  // Without a card in its address, the Relay page would move on to each new one.
  const card = $("[data-card]")?.dataset.card;
  if (card && !address.searchParams.get("card")) {
    address.searchParams.set("card", card);
    history.replaceState(history.state, "", address);
  }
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
  settle();
}

let timer;
async function pulse() {
  try {
    const response = await fetch(`/v1/pulse?lang=${root.dataset.language}`);
    root.dataset.link = response.ok ? "live" : response.status === 401 ? "denied" : "lost";
    const changed = response.ok && (await response.json()).version !== root.dataset.version;
    if (changed || (response.ok && $("[data-playing]"))) await refresh();
  } catch {
    root.dataset.link = "lost";
  }
  clearTimeout(timer);
  timer = setTimeout(pulse, document.hidden || root.dataset.link !== "live" ? 5000 : 1000);
}

// Actions

/** relay's messages put commands in backticks. */
function write(element, message) {
  const code = (text) => Object.assign(document.createElement("code"), { textContent: text });
  element.replaceChildren(...message.split(/`([^`]*)`/).map((part, n) => (n % 2 ? code(part) : part)));
}

function toast(kind, message, hint = "", dismissed = []) {
  const note = $(`#toast-${kind}`).content.firstElementChild.cloneNode(true);
  if (message) write($(".message", note), message);
  write($(".hint", note), hint);
  if (dismissed.length) {
    note.append($("#undo").content.cloneNode(true));
    $("[name=ids]", note).value = dismissed.join();
  }
  note.onclick = (event) => event.target.closest("form") || note.remove();
  $("#toasts").replaceChildren(note);
  if (kind === "applied" || kind === "copied") setTimeout(() => note.remove(), dismissed.length ? 15000 : 6000);
}

// A button's work moves other things under the pointer. Until it is done and a double click is over, they take no click.
const DOUBLE_CLICK_MS = 600;
let holds = 0;
async function hold(until) {
  root.toggleAttribute("data-sending", ++holds > 0);
  await until;
  root.toggleAttribute("data-sending", --holds > 0);
}

// Until an answer arrives, sending the same thing again repeats the request, so it is applied once.
const unanswered = new Map();

async function send(form, button) {
  const url = `${form.getAttribute("action")}&lang=${root.dataset.language}`;
  const [draft, fields] = [drafts[nameOf(form)], Object.fromEntries(new FormData(form, button))];
  const body = JSON.stringify({ ...fields, expect: draft?.expect ?? fields.expect });
  if (!unanswered.has(url + body)) unanswered.set(url + body, crypto.randomUUID());
  const headers = {
    Authorization: `Bearer ${localStorage.getItem("token")}`,
    "Content-Type": "application/json",
    "Idempotency-Key": unanswered.get(url + body),
  };
  const response = await fetch(url, { method: "POST", headers, body });
  const { error, ...answer } = await response.json();
  unanswered.delete(url + body);
  form.closest("dialog")?.close();
  if (response.status === 401) return toast("denied");
  // What is stale is refused once. Sent again, it names what the page shows now, or the row of an inbox item.
  if (error?.code === "stale") keepDraft(form, { ...draft, expect: fields.expect ? undefined : error.fingerprint });
  if (error) return toast("refused", error.message, error.hint);
  const warnings = answer.warnings.map((warning) => `${warning.message}\n${warning.hint}`).join("\n");
  const kind = answer.status !== "applied" ? "unsettled" : warnings ? "warned" : "applied";
  toast(kind, answer.message, warnings, answer.dismissed);
  keepDraft(form, undefined);
  form.reset();
}

async function submit(form, button) {
  sending.add(nameOf(form));
  await send(form, button).catch(() => toast("lost"));
  await refresh().catch(() => {}); // the next pulse reports a lost connection
  sending.delete(nameOf(form));
  rescueDrafts();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "get") keepDraft(form, undefined);
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (!sending.has(nameOf(form))) hold(submit(form, event.submitter));
});

const remember = (name, value) => (document.cookie = `relay-${name}=${value}; path=/; max-age=31536000; samesite=strict`);

/** Next time it starts afresh, and with what has changed while it was open. */
function cancel(dialog) {
  dialog.close();
  $("form", dialog)?.reset();
  hold(refresh().catch(() => {}));
}

document.addEventListener("cancel", (event) => cancel(event.target), { capture: true });

const CLICKS = {
  open: (id) => document.getElementById(id).showModal(),
  close: (_, button) => cancel(button.closest("dialog")),
  discard(_, { form }) {
    keepDraft(form, undefined);
    form.reset();
  },
  focus: (id) => $("textarea", document.getElementById(id)).focus(),
  copy: (text) => navigator.clipboard.writeText(text).then(() => toast("copied", "", text)),
  speak(language) {
    remember("language", language);
    address.searchParams.delete("lang");
    history.replaceState(history.state, "", address);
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
  if (button) hold(new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS)));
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

const workspaceOf = (element) => element.closest("[data-workspace]")?.dataset.workspace;

// Focus is lost when its element goes, and on a reload. The history's state outlives both.
document.addEventListener("focusin", ({ target }) => {
  const workspace = workspaceOf(target);
  if (workspace && workspace !== history.state) history.replaceState(workspace, "");
});

/** Of several workspaces, a key is for the one last in focus, or else for the one in the address, or the first. */
function boundTo(key) {
  const chosen = history.state ?? address.searchParams.get("w");
  return $$("[data-key]").find((element) => {
    const mine = !chosen || [undefined, chosen].includes(workspaceOf(element));
    return element.dataset.key === key && mine && (element.matches("button") || element.checkVisibility());
  });
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const modified = event.ctrlKey || event.metaKey;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Enter" && modified && !event.repeat) {
      event.preventDefault();
      event.target.form?.requestSubmit($("button:not([type=button])", event.target.form));
    }
    if (event.key === "Escape") (event.target.closest("[data-workspace]") ?? $("main")).focus({ preventScroll: true });
    return;
  }
  if (modified || event.altKey || $("dialog[open]")) return;
  const bound = boundTo(event.key);
  if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else if (bound?.matches("input, textarea")) bound.focus();
  else if (bound) bound.click();
  else return;
  event.preventDefault();
});

if (root.dataset.version) {
  document.addEventListener("visibilitychange", pulse);
  settle();
  pulse();
}
