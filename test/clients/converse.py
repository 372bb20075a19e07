"""Drive an agent with the official Python client, and print what was seen as JSON.

Usage: converse.py URL BINDING FIRST FOLLOW_UP ENDLESS
"""

import asyncio
import json
import sys
from dataclasses import dataclass, field
from uuid import uuid4

import httpx
from a2a.client import Client, ClientConfig, create_client
from a2a.types import (
    Artifact,
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    TaskState,
    TaskStatus,
)
from google.protobuf.json_format import MessageToDict

# With its default settings, the client gives up on a stream after 5 seconds without a byte.
SILENCE_SECONDS = 5.5


@dataclass
class Seen:
    """The `Seen` of conversation.ts."""

    id: str = ""
    contextId: str = ""
    states: list[str] = field(default_factory=list)
    streamed: dict[str, object] = field(default_factory=dict)
    stored: dict[str, object] = field(default_factory=dict)
    canceled: str | None = None


def state_of(status: TaskStatus) -> str:
    return str(TaskState.Name(status.state)).removeprefix("TASK_STATE_").lower()


def keep(files: dict[str, object], artifact: Artifact, append: bool = False) -> None:
    name = artifact.artifact_id
    if artifact.parts and artifact.parts[0].HasField("data"):
        files[name] = MessageToDict(artifact.parts[0].data)
    else:
        start = str(files[name]) if append else ""
        files[name] = start + "".join(part.text for part in artifact.parts)


async def follow(client: Client, text: str, seen: Seen) -> Seen:
    message = Message(
        message_id=str(uuid4()),
        role=Role.ROLE_USER,
        parts=[Part(text=text)],
        context_id=seen.contextId,
    )
    async for event in client.send_message(SendMessageRequest(message=message)):
        if event.HasField("task"):
            seen.id, seen.contextId = event.task.id, event.task.context_id
            seen.states.append(state_of(event.task.status))
        elif event.HasField("status_update"):
            seen.states.append(state_of(event.status_update.status))
        else:
            keep(seen.streamed, event.artifact_update.artifact, event.artifact_update.append)
    for artifact in (await client.get_task(GetTaskRequest(id=seen.id))).artifacts:
        keep(seen.stored, artifact)
    return seen


async def cancel_once_silent(client: Client, seen: Seen) -> None:
    heard = 0
    while heard == 0 or heard < len(seen.states):
        heard = len(seen.states)
        await asyncio.sleep(SILENCE_SECONDS if heard else 0.1)
    seen.canceled = state_of((await client.cancel_task(CancelTaskRequest(id=seen.id))).status)


async def build_on(client: Client, first_text: str, next_text: str) -> tuple[Seen, Seen]:
    first = await follow(client, first_text, Seen())
    return first, await follow(client, next_text, Seen(contextId=first.contextId))


async def main(url: str, binding: str, first_text: str, next_text: str, endless_text: str) -> None:
    patient = ClientConfig(
        supported_protocol_bindings=[binding], httpx_client=httpx.AsyncClient(timeout=120)
    )
    usual = ClientConfig(supported_protocol_bindings=[binding])
    endless = Seen()
    async with (
        await create_client(url, patient) as client,
        await create_client(url, usual) as hasty,
    ):
        (first, follow_up), _, _ = await asyncio.gather(
            build_on(client, first_text, next_text),
            follow(hasty, endless_text, endless),
            cancel_once_silent(client, endless),
        )
    print(json.dumps({"first": vars(first), "followUp": vars(follow_up), "endless": vars(endless)}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
