"""Put the official Python client for A2A 0.3 through the trial that endurance.ts describes.

Usage: endure_v03.py URL BINDING REQUEST COMPLETED_TASK
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Awaitable
from typing import Any
from uuid import uuid4

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a.client.errors import A2AClientHTTPError, A2AClientJSONRPCError
from a2a.types import (
    FilePart,
    FileWithBytes,
    Message,
    Part,
    Role,
    TaskIdParams,
    TaskQueryParams,
    TextPart,
)

SILENCE_SECONDS = 5.5


def message(*parts: TextPart | FilePart, task_id: str | None = None) -> Message:
    return Message(
        message_id=str(uuid4()), role=Role.user, parts=[Part(p) for p in parts], task_id=task_id
    )


async def follow(events: AsyncIterator[Any], heard: list[tuple[str, str]]) -> str:
    async for task, _ in events:
        heard.append((task.id, task.status.state.value))
    return heard[-1][1]


async def code_of(call: Awaitable[object]) -> int | None:
    try:
        await call
    except A2AClientJSONRPCError as error:
        return int(error.error.code)
    except A2AClientHTTPError as error:
        return int(error.status_code)
    return None


async def main(url: str, binding: str, request: str, completed: str) -> None:
    http = httpx.AsyncClient(timeout=60)
    config = ClientConfig(
        httpx_client=http, supported_transports=[binding], use_client_preference=True
    )
    client = await ClientFactory.connect(url, config)
    text = TextPart(text=request)
    heard: list[tuple[str, str]] = []
    streamed = asyncio.create_task(follow(client.send_message(message(text)), heard))
    while not heard and not streamed.done():
        await asyncio.sleep(0.1)
    task = TaskIdParams(id=heard[0][0])
    resubscribed = asyncio.create_task(follow(client.resubscribe(task), []))
    count = 0
    while count < len(heard):
        count = len(heard)
        await asyncio.sleep(SILENCE_SECONDS)
    await client.cancel_task(task)

    # Over REST this client takes the text that it is given for the file's own bytes.
    png = "iVBORw0KGgoAAAANSUhEUg==" if binding == "JSONRPC" else "PNG\r\n\x1a\n\0\0\0\rIHDR"
    picture = FilePart(file=FileWithBytes(bytes=png, mime_type="image/png", name="a.png"))
    refused = {
        "unknownTask": client.get_task(TaskQueryParams(id="none")),
        "unknownSubscription": follow(client.resubscribe(TaskIdParams(id="none")), []),
        "lateCancel": client.cancel_task(TaskIdParams(id=completed)),
        "endedTask": follow(client.send_message(message(text, task_id=task.id)), []),
        "noParts": follow(client.send_message(message()), []),
        "picture": follow(client.send_message(message(text, picture)), []),
    }
    seen = {"streamed": await streamed, "resubscribed": await resubscribed}
    print(json.dumps(seen | {"errors": {name: await code_of(c) for name, c in refused.items()}}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
