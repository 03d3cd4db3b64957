/** Each provider's shape of a tool call, and of its result. */

import type { Attachment, Result } from "./records.js";

export type Provider =
  "mcp" | "anthropic" | "openai" | "openai-strict" | "openai-responses" | "gemini";

/** Each provider's SDK has a type of its own for these. */
export type Json = Record<string, any>;

export interface Call {
  id?: string;
  name: string;
  /** Some providers give the model's own text, which need not be JSON. */
  given: unknown;
}

type Part = string | Attachment;

const CALLS: Record<Provider, (call: Json) => Call> = {
  mcp: (it) => ({ name: it.name, given: it.arguments }),
  anthropic: (it) => ({ id: it.id, name: it.name, given: it.input }),
  openai: (it) => ({ id: it.id, name: it.function?.name, given: it.function?.arguments }),
  "openai-strict": (it) => CALLS.openai(it),
  "openai-responses": (it) => ({ id: it.call_id, name: it.name, given: it.arguments }),
  gemini: ({ functionCall, ...flat }) => {
    const { id, name, args } = functionCall ?? flat;
    return { id, name, given: args };
  },
};

export function parse(provider: Provider, toolCall: Json): Call {
  const call = CALLS[provider]?.(toolCall);
  if (typeof call?.name !== "string") {
    throw new TypeError(`this is not a tool call of ${provider}`);
  }
  return call;
}

/** Undefined if they are no JSON object. */
export function argumentsOf({ given }: Call): Json | undefined {
  try {
    const value = typeof given === "string" ? JSON.parse(given || "{}") : (given ?? {});
    return value !== null && typeof value === "object" && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function resultOf(content: Part[], isError: boolean): Result {
  return { content, isError, text: content.filter((it) => typeof it === "string").join("\n") };
}

export function fromMcp({ content, isError = false }: Json): Result {
  const part = ({ resource, ...flat }: Json): Part => {
    const { text, mimeType, data, blob } = resource ?? flat;
    return text ?? { mimeType, base64: data ?? blob };
  };
  return resultOf(content.map(part), isError);
}

export function answer(provider: Provider, call: Call, { content, text, isError }: Result): Json {
  const attachments = content.filter((it) => typeof it !== "string");
  switch (provider) {
    case "mcp":
      return { content: content.map(mcpBlock), isError };
    case "anthropic":
      return {
        type: "tool_result",
        tool_use_id: call.id,
        content: content.filter(Boolean).map(anthropicBlock),
        is_error: isError,
      };
    case "openai-responses":
      return {
        type: "function_call_output",
        call_id: call.id,
        output: attachments.length ? content.map(responsesBlock) : text,
      };
    case "gemini": {
      const parts = attachments.map((it) => ({
        inlineData: { mimeType: it.mimeType, data: it.base64 },
      }));
      const response = { [isError ? "error" : "output"]: text };
      return {
        functionResponse: {
          name: call.name,
          response,
          ...(call.id && { id: call.id }),
          ...(parts.length && { parts }),
        },
      };
    }
    default:
      // A tool's message takes only text.
      return { role: "tool", tool_call_id: call.id, content: content.map(asText).join("\n") };
  }
}

function asText(part: Part): string {
  return typeof part === "string"
    ? part
    : `[Not sent: ${part.mimeType}, which this API does not take from a tool.]`;
}

function anthropicBlock(part: Part): Json {
  if (typeof part === "string" || part.mimeType.startsWith("audio/")) {
    return { type: "text", text: asText(part) };
  }
  const source = { type: "base64", media_type: part.mimeType, data: part.base64 };
  return { type: part.mimeType.startsWith("image/") ? "image" : "document", source };
}

function responsesBlock(part: Part): Json {
  if (typeof part === "string" || part.mimeType.startsWith("audio/")) {
    return { type: "input_text", text: asText(part) };
  }
  const url = `data:${part.mimeType};base64,${part.base64}`;
  return part.mimeType.startsWith("image/")
    ? { type: "input_image", image_url: url }
    : { type: "input_file", filename: "document.pdf", file_data: url };
}

function mcpBlock(part: Part): Json {
  if (typeof part === "string") {
    return { type: "text", text: part };
  }
  const [{ mimeType, base64 }, [type]] = [part, part.mimeType.split("/")];
  return type === "image" || type === "audio"
    ? { type, mimeType, data: base64 }
    : { type: "resource", resource: { uri: "attachment:document.pdf", mimeType, blob: base64 } };
}
