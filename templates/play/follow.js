// Asks the server for news, for as long as the page is open.

let shownPosition = "";
let shownRanking = "";

function show() {
  const [position, ranking] = [`${game.server} ${game.position}`, game.ranking.join()];
  if (position !== shownPosition || ranking !== shownRanking) {
    [held, shownPosition, shownRanking] = ["", position, ranking];
    showTable();
  }
  document.title = byId("title").textContent = game.title;
  document.documentElement.lang = game.words.code;
  byId("heading").textContent = [game.heading, `${say("seed")} ${game.setup.seed}`].filter(Boolean).join(" · ");
  [byId("error").textContent, byId("error").hidden] = [game.error, !game.error];
  showTools();
  const phase = game.is_over ? "over" : game.moves.length || game.awaits_next_person ? "asking" : "waiting";
  Object.assign(document.documentElement.dataset, { phase, position: game.position });
}

/** @param {boolean} isCutOff */
function cutOff(isCutOff) {
  byId("cut-off").hidden = !isCutOff;
  for (const box of document.querySelectorAll("main, aside")) box.toggleAttribute("inert", isCutOff);
}

async function follow() {
  for (let known = ""; ; ) {
    const news = await askForNews(known)
      .then(answer => answer.json())
      .catch(() => null);
    cutOff(!news);
    known = String(news?.version ?? "");
    if (!news) await pause();
    if (!news?.setup) continue;
    game = news;
    game.moves = game.moves.map((move, index) => ({ ...move, index, position: game.position }));
    show();
  }
}

follow();
