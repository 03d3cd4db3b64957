/** The package as it is installed. `HOLDALL_BINARY` names the command. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { beforeEach, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { Operator, Session } from "holdall";
import { toolsOf } from "holdall/ai";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

beforeEach(() => {
  process.chdir(mkdtempSync(`${tmpdir()}/holdall-`));
  writeFileSync(".env", "secret");
});

function calling(toolName, input) {
  const usage = { inputTokens: {}, outputTokens: {} };
  const step = (content, unified) => ({
    content: [content],
    finishReason: { unified },
    usage,
    warnings: [],
  });
  const call = { type: "tool-call", toolCallId: "1", toolName, input: JSON.stringify(input) };
  return new MockLanguageModelV4({
    doGenerate: [step(call, "tool-calls"), step({ type: "text", text: "Done." }, "stop")],
  });
}

test("files, searches and commands are data, and can be taken back", async () => {
  const session = await Session.start(".", { deny: ".env", allowShell: true });
  await session.writeBytes("ü/a b+.bin", Readable.from([Buffer.from([0, 255]), Buffer.from("x")]));
  assert.deepEqual(await session.readBytes("ü/a b+.bin"), Buffer.from([0, 255, 120]));
  await session.writeBytes("a", "one\ntwo\n");
  const { tag } = await session.stat("a");
  await session.copy("a", "b").then(() => session.move("b", "c/d"));
  await assert.rejects(session.writeBytes("c/d", "", { ifTag: tag }), { code: "stale" });
  await assert.rejects(session.readBytes("c"), { errno: "EISDIR" });
  await assert.rejects(session.readBytes(".env"), { code: "denied" });
  assert.deepEqual(
    (await session.grep("TWO", { ignoreCase: true })).matches.map((it) => it.line),
    [2, 2],
  );
  assert.equal((await session.glob("*", { limit: 1 })).hasMore, true);
  await session.unpack("again", await session.pack("c"));

  const done = await session.execute(
    ["sh", "-c", "cat - again/d > e; cat e; echo $A >&2; exit 3"],
    { stdin: "0\n", env: { A: "$x" } },
  );
  assert.deepEqual(
    [done.exitCode, `${done.stdout}`, `${done.stderr}`, done.changed],
    [3, "0\none\ntwo\n", "$x\n", ["e"]],
  );
  assert.equal((await session.execute("sleep 600", { timeoutMs: 100 })).timedOut, true);
  assert.equal((await session.rewind()).isError, false);
  assert.deepEqual(await session.listDir(), []);
  await session.close();
  await assert.rejects(session.stat("."), /closed/);
  await assert.rejects(Session.start("nowhere"), /cannot grant nowhere/);
});

test("aborting a command ends it", async () => {
  const [session, stop] = [await Session.start(".", { allowShell: true }), new AbortController()];
  let pid = "";
  const onStdout = (it) => stop.abort((pid = `${it}`));
  await assert.rejects(
    session.execute("echo $$; exec sleep 600", { signal: stop.signal, onStdout }),
  );
  while ((await session.execute(`kill -0 ${pid}`)).exitCode === 0) {
    await setTimeout(20);
  }
  await session.close();
});

test("an approver sees the diff, and its refusal reaches the model", async () => {
  const session = await Session.start(".", {
    approve: async ({ diff }) => diff.includes("+good") || "Not that.",
  });
  assert.match(
    (await session.call("write", { file_path: "a", content: "bad" })).text,
    /^denied: .*Not that/,
  );
  assert.deepEqual((await session.writeBytes("a", "good")).paths, ["a"]);
  await session.close();
});

test("each provider gets its own shape", async () => {
  const session = await Session.start(".");
  await session.writeBytes("a.png", Buffer.from(PIXEL, "base64"));
  const [name, input] = ["read", { file_path: "a.png" }];
  const kinds = (blocks) => blocks.map((it) => it.type);
  assert.ok(
    kinds((await session.run("anthropic", { id: "1", name, input })).content).includes("image"),
  );
  assert.ok(
    kinds(
      (
        await session.run("openai-responses", {
          call_id: "1",
          name,
          arguments: JSON.stringify(input),
        })
      ).output,
    ).includes("input_image"),
  );
  assert.equal(
    (await session.run("gemini", { functionCall: { name, args: input } })).functionResponse.parts
      .length,
    1,
  );
  assert.match(
    (await session.run("openai", { id: "1", function: { name, arguments: "{" } })).content,
    /^invalid-argument/,
  );

  const model = calling(name, input);
  await generateText({
    model,
    tools: await toolsOf(session),
    stopWhen: stepCountIs(2),
    prompt: "Look.",
  });
  assert.ok(kinds(model.doGenerateCalls[1].prompt.at(-1).content[0].output.value).includes("file"));
  await session.close();
});

test("an operator makes a workspace, and a tenant works in it", async () => {
  const hash = createHash("sha256").update("operator").digest("hex");
  writeFileSync("holdall.toml", `workspaces_dir = "all"\nhttp.operator_token_sha256 = "${hash}"`);
  const service = spawn(process.env.HOLDALL_BINARY, [
    "serve",
    "--config",
    "holdall.toml",
    "--http",
    "0",
  ]);
  try {
    const [url] = await once(createInterface(service.stdout), "line");
    const operator = new Operator(url, "operator");
    const { token, limits } = await operator.putTenant("acme", { max_stored_bytes: 1e9 });
    const { root } = await operator.createWorkspace("acme", "søk", { ttlSeconds: 600 });
    const session = await Session.connect(url, { token, workspace: "søk" });
    await session.writeBytes("a", "1");
    assert.deepEqual([readFileSync(`${root}/a`, "utf8"), limits], ["1", { max_stored_bytes: 1e9 }]);
    await operator.eraseTenant("acme");
    await assert.rejects(session.exists("a"), { status: 401 });
    assert.equal(existsSync(root), false);
  } finally {
    service.kill();
  }
});

test("the manual's example", async (context) => {
  const page = readFileSync(process.env.MANUAL_PAGE, "utf8");
  const example = new URL("example.ts", import.meta.url);
  writeFileSync(example, page.split("```typescript")[1].split("```")[0]);
  globalThis.model = calling("shell", { command: "echo new > a" });
  const printed = context.mock.method(console, "log", () => {});
  await import(example.href);
  assert.match(printed.mock.calls[0].arguments[0], /\+new/);
});
