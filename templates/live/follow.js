// Asks the server for news, for as long as the page is open.

/** Which run of which server a page is of. @param {Document} page */
function editionOf(page) {
  const marks = page.getElementById("live-script")?.dataset;
  return `${marks?.server} ${marks?.edition}`;
}

let [shownEdition, comparedEdition] = [editionOf(document), ""];

async function update() {
  const page = new DOMParser().parseFromString(await (await ask("/")).text(), "text/html");
  // A report from a template of the user's own may have scripts that only a reload runs.
  if (document.dispatchEvent(new CustomEvent("ashlab:update", { detail: page, cancelable: true }))) {
    location.reload();
    await new Promise(() => {});
  }
  [shownEdition, document.title] = [editionOf(page), page.title];
}

async function follow() {
  for (let known = ""; ; ) {
    try {
      state = await (await askForNews(known)).json();
      const edition = `${state.server} ${state.edition}`;
      if (edition !== shownEdition && state.edition > 0) await update();
      if (edition === shownEdition && edition !== comparedEdition && state.phase !== "running") {
        comparedEdition = edition;
        showChanges(edition);
      }
      showPhase(state.phase);
      showSliders();
      known = String(state.version);
    } catch {
      if (state) showPhase("disconnected");
      known = "";
      await pause();
    }
  }
}

follow();
