"""An MCP server on stdio that speaks only the revision 2026-07-28, with an awkward tool."""

import json
import sys

SCHEMA = {
    "type": "object",
    "$defs": {"byName": {"properties": {"name": {"type": "string"}}, "required": ["name"]}},
    "anyOf": [{"$ref": "#/$defs/byName"}, {"properties": {"id": {"type": "integer"}}}],
}
SOUND = {"type": "audio", "mimeType": "audio/wav", "data": "UklGRiQAAABXQVZFZm10IBAAAAA="}
LASTING = {"ttlMs": 0, "cacheScope": "public"}
RESULTS = {
    "server/discover": {
        "supportedVersions": ["2026-07-28"],
        "capabilities": {"tools": {}},
        **LASTING,
    },
    "tools/list": {"tools": [{"name": "find", "inputSchema": SCHEMA}], **LASTING},
    "tools/call": {
        "content": [{"type": "text", "text": "Found."}, SOUND],
        "structuredContent": {"a": 1},
    },
}

for line in sys.stdin:
    request = json.loads(line)
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if request["method"] in RESULTS:
        reply = {"result": {"resultType": "complete", **RESULTS[request["method"]]}}
    print(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **reply}), flush=True)
