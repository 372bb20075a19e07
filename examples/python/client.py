"""python3 client.py URL "REQUEST": follows a task over A2A 1.0, and prints its code.

It needs only the standard library. Set SPARC_API_KEY if the agent has keys.
"""

import json
import os
import sys
import uuid
from urllib.request import Request, urlopen


def call(url, method, params):
    """Yields the result of a call, or each result of a stream."""
    headers = {"Content-Type": "application/json", "A2A-Version": "1.0"}
    if key := os.environ.get("SPARC_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    with urlopen(Request(url, body.encode(), headers)) as response:
        for line in response:
            if line.startswith((b"data:", b"{")):
                answer = json.loads(line.removeprefix(b"data:"))
                if "error" in answer:
                    sys.exit(answer["error"]["message"])
                yield answer["result"]


def main(url, request):
    parts = [{"text": request}]
    message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts}
    events = call(url, "SendStreamingMessage", {"message": message})
    task_id = next(events)["task"]["id"]
    for event in events:
        if update := event.get("statusUpdate"):
            for part in update["status"].get("message", {}).get("parts", []):
                print(part.get("text", ""), file=sys.stderr)

    task = next(call(url, "GetTask", {"id": task_id}))
    for artifact in task.get("artifacts", []):
        if artifact["name"].startswith("final_implementation."):
            print(artifact["parts"][0]["text"])
    return 0 if task["status"]["state"] == "TASK_STATE_COMPLETED" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
