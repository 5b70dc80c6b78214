"""A pydantic-ai agent with one tool. Arguments: the model, "json" or "stream", and the prompt."""

import asyncio
import sys
from pathlib import Path

from pydantic_ai import Agent

model, delivery, prompt = sys.argv[1:]
agent = Agent(model, instructions="Answer from the notes.")


@agent.tool_plain
def read_note(name: str) -> str:
    """Returns the text of a note."""
    return Path(name).read_text()


async def main():
    if delivery == "json":
        return (await agent.run(prompt)).output
    async with agent.run_stream(prompt) as run:
        return await run.get_output()


print(asyncio.run(main()))
