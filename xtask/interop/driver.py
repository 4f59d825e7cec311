"""Makes requests with the official Python client: driver.py legacy|auto SERVER...

xtask/src/interop/client.rs describes the lines on stdin and stdout.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from pydantic import BaseModel


async def send(client: Client, method: str, params: Any, steps: list[float]) -> BaseModel:
    async def note(progress: float, total: float | None, message: str | None) -> None:
        steps.append(progress)

    match method:
        case "tools/list":
            return await client.list_tools()
        case "tools/call":
            return await client.call_tool(
                params["name"], params["arguments"], progress_callback=note
            )
        case "resources/list":
            return await client.list_resources()
        case "resources/read":
            return await client.read_resource(params["uri"])
        case "prompts/list":
            return await client.list_prompts()
        case "prompts/get":
            return await client.get_prompt(params["name"], params["arguments"])
    raise ValueError(f"unknown method {method}")


async def answer(client: Client, request: Any) -> dict[str, object]:
    progress: list[float] = []
    task = asyncio.create_task(send(client, request["method"], request["params"], progress))
    if signal := request.get("cancel_on"):
        while not task.done() and not Path(signal).exists():
            await asyncio.sleep(0.02)
        task.cancel()
    try:
        result = await task
    except asyncio.CancelledError:
        return {"cancelled": True}
    except MCPError as error:
        return {"error": str(error)}
    fields = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    return {"result": fields, "progress": progress}


async def main(mode: str, command: str, *args: str) -> None:
    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        greeting = {"version": client.protocol_version, "instructions": client.instructions}
        print(json.dumps(greeting), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await answer(client, json.loads(line))), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
