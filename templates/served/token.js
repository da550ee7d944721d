// Asking the server.

/** The server answers within two seconds, unless it has gone or is suspended. */
const patienceMilliseconds = 6000;
const retryMilliseconds = 400;

/** The token comes in the address that ashlab prints. It is kept, since a link within the page replaces it there. */
function tokenHeader() {
  const given = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (given) {
    sessionStorage.setItem("ashlab token", given);
    history.replaceState(history.state, "", location.pathname);
  }
  return { "X-Ashlab-Token": sessionStorage.getItem("ashlab token") ?? "" };
}

/** @param {string} path */
const ask = path => fetch(path, { headers: tokenHeader(), signal: AbortSignal.timeout(patienceMilliseconds) });

/** It waits for a version other than the one that is known. @param {string} known */
const askForNews = known => ask(`/state?${known}`);

const pause = () => new Promise(resolve => setTimeout(resolve, retryMilliseconds));

let sending = Promise.resolve();

/** One at a time, so that they arrive in order. @param {string} wish @param {() => unknown} [body] */
function send(wish, body = () => null) {
  const request = () => fetch(`/${wish}`, { method: "POST", headers: tokenHeader(), body: JSON.stringify(body()) });
  sending = sending.then(request).then(
    () => {},
    () => {},
  );
}

// A new address that differs only in its token loads nothing by itself.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
