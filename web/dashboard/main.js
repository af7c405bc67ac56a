import { card, element } from "../shared/dom.js";
import { amount } from "../shared/format.js";
import { ask, forgetToken, hasToken, keepToken, Refusal } from "./api.js";
import { clusterView } from "./cluster.js";
import { jobView } from "./job.js";
import { refill } from "./parts.js";

const BETWEEN_LOOKS_MS = 2000;

const signedInAs = element("span", { class: "muted small", id: "reader" });
const emulation = element("p", { class: "caution", id: "emulated" });
const alarm = element("p", { class: "caution", role: "alert" });
const stage = element("div", {});
const cluster = clusterView();
let visit = 0; // A look that was begun for an earlier view is dropped.

function showSignIn(cause = "") {
  const input = element("input", { type: "password", id: "token", autocomplete: "off", required: "" });
  const form = element(
    "form",
    {},
    element("label", {}, "Or paste a token: ", input),
    " ",
    element("button", {}, "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keepToken(input.value);
    followAddress();
  });
  const advice = element(
    "p",
    {},
    "Run ",
    element("code", {}, "quoin dashboard"),
    " and open the link that it prints.",
  );
  signedInAs.textContent = emulation.textContent = "";
  alarm.textContent = cause;
  stage.replaceChildren(card("Sign in", "", advice, form));
}

/** @param {import("./types.js").Overview} overview @param {import("./types.js").Reader} reader */
function showMasthead({ totals }, reader) {
  const which =
    totals.gpus_emulated === totals.gpus ? "These GPUs" : `${amount(totals.gpus_emulated)} of these GPUs`;
  refill(emulation, totals.gpus_emulated > 0 && `${which} are emulated, and so are their readings.`);
  refill(signedInAs, reader.account && `Signed in as ${reader.account}`);
}

/** @param {import("./types.js").View} view @param {number} ownVisit */
async function look(view, ownVisit) {
  const response = await ask("overview");
  const overview = await response.json();
  if (ownVisit !== visit) return;
  const account = decodeURIComponent(response.headers.get("quoin-account") ?? "");
  const reader = { account, role: response.headers.get("quoin-role") ?? "viewer" };
  showMasthead(overview, reader);
  if (!view.parts[0].isConnected) {
    const moved = stage.hasChildNodes();
    stage.replaceChildren(...view.parts);
    if (moved) stage.querySelector("h1")?.focus();
  }
  await view.update(overview, reader);
  refill(alarm);
}

/** @param {import("./types.js").View} view @param {number} ownVisit */
async function keepLooking(view, ownVisit) {
  while (ownVisit === visit) {
    try {
      await look(view, ownVisit);
    } catch (error) {
      if (ownVisit !== visit) return;
      if (error instanceof Refusal && error.status === 401) {
        forgetToken();
        return showSignIn(`The server says: ${error.message}.`);
      }
      const silence =
        "The server does not answer, so what you see is old. If it has restarted, run `quoin dashboard` again.";
      refill(alarm, error instanceof Refusal ? `The server says: ${error.message}.` : silence);
    }
    await new Promise((resolve) => setTimeout(resolve, BETWEEN_LOOKS_MS));
    await new Promise(requestAnimationFrame); // A hidden tab gets no frame, and so asks for nothing.
  }
}

function followAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get("token");
  if (token !== null) {
    keepToken(token);
    history.replaceState(null, "", location.pathname);
  }
  ++visit;
  const job = /^\d+$/.exec(fragment.get("job") ?? "");
  if (hasToken()) keepLooking(job && token === null ? jobView(job[0]) : cluster, visit);
  else showSignIn();
}

const masthead = element("header", {}, element("a", { href: "#" }, "Quoin"), signedInAs);
document.querySelector("main")?.replaceWith(element("main", {}, masthead, emulation, alarm, stage));
addEventListener("hashchange", followAddress);
followAddress();
