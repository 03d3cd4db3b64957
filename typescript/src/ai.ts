/** Holdall's tools for the Vercel AI SDK. */

import { jsonSchema, tool, type ToolSet } from "ai";

import type { Json } from "./providers.js";
import type { Attachment, Result } from "./records.js";
import type { Session } from "./session.js";

/** The value for `tools` in `generateText` and `streamText`. Each one's output is a `Result`. */
export async function toolsOf(session: Session): Promise<ToolSet> {
  const define = ({ name, description, input_schema }: Json) =>
    tool({
      description,
      inputSchema: jsonSchema<Json>(input_schema),
      strict: false,
      execute: (fields, { abortSignal }) => session.call(name, fields, { signal: abortSignal }),
      toModelOutput: ({ output }) => forTheModel(output),
    });
  return Object.fromEntries((await session.tools("anthropic")).map((it) => [it.name, define(it)]));
}

function forTheModel({ content, text, isError }: Result) {
  if (isError || content.every((it) => typeof it === "string")) {
    return isError
      ? { type: "error-text" as const, value: text }
      : { type: "text" as const, value: text };
  }
  const part = (it: string | Attachment) =>
    typeof it === "string"
      ? { type: "text" as const, text: it }
      : {
          type: "file" as const,
          mediaType: it.mimeType,
          data: { type: "data" as const, data: it.base64 },
        };
  return { type: "content" as const, value: content.map(part) };
}
