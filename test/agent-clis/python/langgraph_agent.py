"""A LangGraph agent with one tool. Arguments: the model, "json" or "stream", and the prompt."""

import sys
from pathlib import Path

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

model, delivery, prompt = sys.argv[1:]


def read_note(name: str) -> str:
    """Returns the text of a note."""
    return Path(name).read_text()


chat = ChatOpenAI(model=model, streaming=delivery == "stream").bind_tools([read_note])
graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": chat.invoke(state["messages"])})
graph.add_node("tools", ToolNode([read_note]))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")

state = graph.compile().invoke({"messages": [("system", "Answer from the notes."), ("user", prompt)]})
print(state["messages"][-1].content)
