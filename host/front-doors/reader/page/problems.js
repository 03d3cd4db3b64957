// Why a document cannot be shown, in words for a person. The server's are for an agent.

const REASONS = {
  "not-found": "This file is not here. It may have been deleted or moved.",
  denied: "This file is hidden by the rules that the reader was started with.",
  "outside-grant": "This file is outside the folders that the reader was started in.",
  locked: "This document has a password. Save a copy without one to read it here.",
  damaged: "This file is damaged, or is not what its name says. Try it in the program that made it.",
  unsupported: "This is not text, a picture or a document that the reader knows. Open it in another program.",
  "too-large": "This file is too large to show here. Open it in another program.",
  timeout: "This file takes too long to show here. Open it in another program.",
};

export const explain = (failure) => REASONS[failure.code] ?? failure.message;
