// The switch that pauses sharing. It shows only what the server has said.

import { byId, post } from "./api.js";

const [control, trouble] = [byId("pause"), byId("pause-trouble")];
/** It grows when a request to switch starts or ends. News from before then may be outdated. */
let turn = 0;

/** Call it before asking for news, and its result with what the news says. */
export function awaitPause() {
  const asked = turn;
  return (isPaused) => asked === turn && (control.checked = isPaused);
}

control.onclick = async (event) => {
  const isPaused = control.checked;
  event.preventDefault();
  turn++;
  try {
    await post("pause", isPaused);
    control.checked = isPaused;
    trouble.textContent = "";
  } catch (failure) {
    trouble.textContent = `Sharing was not ${isPaused ? "paused" : "resumed"}. ${failure.message}`;
  }
  turn++;
};
