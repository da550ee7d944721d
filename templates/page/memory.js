// What the reader has chosen. It lasts as long as the tab, through any update.

/** @template {Element} [T=HTMLElement] @param {string} selector @param {ParentNode} root @returns {T[]} */
const all = (selector, root = document) => /** @type {T[]} */ ([...root.querySelectorAll(selector)]);

const memoryKey = `ashlab ${location.pathname}`;

/** @returns {Record<string, string>} */
function recalled() {
  try {
    return JSON.parse(sessionStorage.getItem(memoryKey) ?? "null") ?? {};
  } catch {
    return {};
  }
}

const memory = recalled();

/** @param {string} name @param {string} value */
function remember(name, value) {
  memory[name] = value;
  try {
    sessionStorage.setItem(memoryKey, JSON.stringify(memory));
  } catch {
    // A browser may keep nothing for a file. The choice then lasts until a reload.
  }
}

/** A name for an element that the next version of the page will give it too. @param {Element} element */
function nameOf(element) {
  const part = element.closest("[id]") ?? document.body;
  return `${part.id} ${element.tagName} ${all(element.tagName, part).indexOf(/** @type {HTMLElement} */ (element))}`;
}

/** @param {string} name */
function named(name) {
  const [index, tag, ...id] = name.split(" ").reverse();
  const part = document.getElementById(id.reverse().join(" ")) ?? document.body;
  return Number(index) < 0 ? part : all(tag, part)[Number(index)];
}

function keepTheme() {
  const root = document.documentElement;
  if (memory.theme) root.dataset.theme = memory.theme;
  for (const button of all("#theme")) {
    button.hidden = false;
    button.onclick = () => {
      const isDark = root.dataset.theme
        ? root.dataset.theme === "dark"
        : matchMedia("(prefers-color-scheme: dark)").matches;
      root.dataset.theme = isDark ? "light" : "dark";
      remember("theme", root.dataset.theme);
    };
  }
}

function keepReplays() {
  for (const replay of /** @type {HTMLDetailsElement[]} */ (all("main details"))) {
    replay.open = memory[nameOf(replay)] === "open";
    replay.ontoggle = () => remember(nameOf(replay), replay.open ? "open" : "");
  }
  for (const link of all("[data-replay]")) {
    link.hidden = false;
    link.onclick = () => {
      const replay = /** @type {HTMLDetailsElement} */ (document.getElementById(link.dataset.replay ?? ""));
      replay.open = true;
      replay.querySelector("summary")?.focus();
    };
  }
}

/** Keeps the focus and every scroll position through a change of the page. @param {() => void} change */
function keepingPlace(change) {
  const focused = document.activeElement?.closest("main") && nameOf(document.activeElement);
  const scrolled = all("main figure, main pre, #findings").map(box => ({
    name: nameOf(box),
    left: box.scrollLeft,
    top: box.scrollTop,
  }));
  const { scrollX, scrollY } = window;
  change();
  for (const { name, left, top } of scrolled) named(name)?.scrollTo(left, top);
  if (focused) named(focused)?.focus({ preventScroll: true });
  window.scrollTo(scrollX, scrollY);
}
