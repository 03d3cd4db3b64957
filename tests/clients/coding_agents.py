"""Runs real coding agents with what `holdall setup` wrote, on a scripted stand-in for the model.

Arguments: the holdall binary, and any of claude-code, codex and gemini-cli, which must be on the
path. The stand-in calls Holdall's `edit` once, and ends when it has seen the result.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

EDIT = {"file_path": "a.txt", "old_string": "before", "new_string": "after"}


def anthropic(tool):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if tool:
        block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(EDIT)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "1", "role": "assistant", "model": "m", "content": [], "usage": usage}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(tool):
    text = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "role": "assistant", "content": text}
    if tool:
        item = {"type": "function_call", "call_id": "1", "arguments": json.dumps(EDIT)}
        item |= {"name": tool} if "edit" in tool else {"namespace": tool, "name": "edit"}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "1"}},
    ]


def gemini(tool):
    part = {"functionCall": {"name": tool, "args": EDIT}} if tool else {"text": "Done."}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        offered = re.search(r'"name": ?"(mcp_+holdall(_+edit|_*))"', request)
        tool = offered[1] if offered and "Updated a.txt" not in request else None
        script = (
            anthropic
            if "/messages" in self.path
            else openai
            if "/responses" in self.path
            else gemini
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in script(tool):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def claude_code(url, home, project):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Otherwise the model must search for a tool before it can call it.
        "ENABLE_TOOL_SEARCH": "false",
    }
    return ["claude", "--print", "Edit.", "--allowedTools", "mcp__holdall"], env


def codex(url, home, project):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f"""
        model = "scripted"
        model_provider = "local"
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ plugins = false, apps = false }}
        model_providers.local = {{ name = "local", base_url = "{url}" }}
        projects."{project}".trust_level = "trusted"
    """)
    approve = "mcp_servers.holdall.default_tools_approval_mode='approve'"
    return ["codex", "exec", "--skip-git-repo-check", "--config", approve, "Edit."], {}


def gemini_cli(url, home, project):
    (home / ".gemini").mkdir()
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
    return [
        "gemini",
        "--model",
        "scripted",
        "--allowed-tools",
        "mcp_holdall_edit",
        "--prompt",
        "Edit.",
    ], env


binary, *clients = sys.argv[1:]
model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=model.serve_forever, daemon=True).start()
for client in clients:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home, project = Path(folder, "home"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        (project / "a.txt").write_text("before\n")
        prepare = {"claude-code": claude_code, "codex": codex, "gemini-cli": gemini_cli}[client]
        command, env = prepare(f"http://127.0.0.1:{model.server_port}", home, project)
        env |= {"HOME": str(home), "PATH": os.environ["PATH"]}
        options = {"cwd": project, "env": env, "input": "", "capture_output": True, "text": True}
        subprocess.run([binary, "setup", client, "--write"], check=True, **options)
        agent = subprocess.run(command, timeout=90, check=False, **options)
        log = subprocess.run([binary, "log"], check=True, **options).stdout
        assert agent.returncode == 0 and "edit" in log, agent
        assert (project / "a.txt").read_text() == "after\n"
        print(f"ok: {client}")
