function enhance() {
  keepTheme();
  keepReplays();
  enableReplays();
  enableSorting();
  enableCharts();
  enablePickers();
  enableSaving();
}

enhance();
addEventListener("hashchange", pick);
addEventListener("resize", fitTables);
addEventListener("beforeprint", splitForPaper);
addEventListener("afterprint", dropPaperTables);
phone.addEventListener("change", enhance);

// The live page hands over each new report. Taking it tells that page not to reload.
document.addEventListener("ashlab:update", event => {
  const [old, next] = [
    document.querySelector("main"),
    /** @type {CustomEvent<Document>} */ (event).detail.querySelector("main"),
  ];
  if (!old || !next) return;
  event.preventDefault();
  keepingPlace(() => {
    old.replaceWith(next);
    enhance();
  });
});
