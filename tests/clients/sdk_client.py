"""Lists and calls the tools through the official Python SDK, and prints what it saw as JSON.

Usage: sdk_client.py MODE COMMAND...
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main(mode, command):
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    reports = []

    async def on_progress(done, total, message):
        reports.append(message)

    async with Client(server, mode=mode) as client:
        tools = await client.list_tools()
        results = [
            await client.call_tool(
                "edit", {"file_path": "a", "old_string": "x", "new_string": "y"}
            ),
            await client.call_tool("grep", {"pattern": "y"}, progress_callback=on_progress),
            await client.call_tool("read", {"file_path": "../sentinel"}),
        ]
        seen = {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in tools.tools],
            "results": [[result.is_error, result.content[0].text] for result in results],
            "reports": len(reports),
        }
    print(json.dumps(seen))


asyncio.run(main(sys.argv[1], sys.argv[2:]))
