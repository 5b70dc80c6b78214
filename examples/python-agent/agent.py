"""A small agent on Python's standard library. It knows nothing of Retread."""

import json
import os
import sys
import urllib.request
from pathlib import Path


def read_file(path):
    return Path(path).read_text()


def write_file(path, content):
    Path(path).write_text(content)
    return f"Wrote {path}"


TOOLS = {"read_file": (read_file, ["path"]), "write_file": (write_file, ["path", "content"])}


def describe(name, parameters):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in parameters}, "required": parameters}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def ask_model(messages):
    tools = [describe(name, parameters) for name, (_, parameters) in TOOLS.items()]
    request = urllib.request.Request(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
        data=json.dumps({"model": "gpt-4o-mini", "messages": messages, "tools": tools}).encode(),
        headers={"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def run_tool(call):
    try:
        return TOOLS[call["name"]][0](**json.loads(call["arguments"]))
    except OSError as error:
        return f"Error: {error}"


def main(prompt):
    messages = [
        {"role": "system", "content": f"You keep the notes in {os.getcwd()} tidy."},
        {"role": "user", "content": prompt},
    ]
    while True:
        message = ask_model(messages)
        messages.append(message)
        if not message.get("tool_calls"):
            return message["content"]
        for call in message["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": run_tool(call["function"])})


if __name__ == "__main__":
    print(main(sys.argv[1]))
