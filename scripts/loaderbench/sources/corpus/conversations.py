"""A row's messages as chat templates take them, and the proof that a template wrote them all."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

Message = dict[str, Any]
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}
_ROLES = ("system", "developer", "user", "assistant", "tool")
_REASONING = ("reasoning", "reasoning_content", "thinking")
_END_OF_REASONING = "</think>"
# These are arguments of apply_chat_template itself, which a row must not set.
_RESERVED = {"chat_template", "tools", "tokenize", "tokenizer_kwargs", "padding", "truncation"}
_RESERVED |= {"max_length", "return_tensors", "add_generation_prompt", "continue_final_message"}


class Conversation(NamedTuple):
    messages: list[Message]
    tools: Any
    variables: dict[str, Any]  # for the template


def conversation_in(row: dict[str, Any]) -> Conversation:
    """Raises ValueError for a row that is none."""
    if not isinstance(row.get("completion", []), list):
        raise ValueError("its completion must be a list of messages, as its prompt is")
    listed = [*(row.get("content") or row["prompt"]), *row.get("completion", [])]
    tools, variables = (_parsed(row.get(name)) for name in ("tools", "chat_template_kwargs"))
    if not isinstance(variables := variables or {}, dict) or _RESERVED & variables.keys():
        raise ValueError("its chat_template_kwargs must map the template's own variables to values")
    messages = list(map(_message, listed))
    if row.get("system") and messages[0]["role"] != "system":  # as in ShareGPT
        messages.insert(0, {"role": "system", "content": row["system"]})
    return Conversation(messages, tools, {k: v for k, v in variables.items() if v is not None})


def _parsed(value: Any) -> Any:
    return json.loads(value or "null") if isinstance(value, str) else value


def _message(given: Any) -> Message:
    if isinstance(given, dict) and "role" not in given and {"from", "value"} <= given.keys():
        role, content = _SHAREGPT_ROLES.get(given["from"], given["from"]), given["value"]
        if role == "function_call":
            calls = calls if isinstance(calls := _parsed(content), list) else [calls]
            calls = [{"type": "function", "function": each} for each in calls]
            return {"role": "assistant", "content": "", "tool_calls": calls}
        if role not in _ROLES:
            raise ValueError(f"a message is from {role!r}, which is no role that is known")
        return {"role": role, "content": content}
    if not isinstance(given, dict) or "role" not in given:
        raise ValueError("each message must have a `role` and a `content`, or `from` and `value`")
    # Parquet gives every message the keys of all the others.
    return {key: value for key, value in given.items() if value is not None or key == "content"}


def answer_text(message: Message) -> str:
    """Its last text, without any reasoning before that."""
    texts = [each for each in _texts(message) if each is not None]
    return "".join(texts[-1:]).rpartition(_END_OF_REASONING)[2].strip()


def _texts(message: Message) -> list[str | None]:
    """None stands for a part that is no text, such as an image."""
    content = message.get("content")
    parts = content if isinstance(content, list) else [content] * (content is not None)
    texts = (each.get("text") if isinstance(each, dict) else each for each in parts)
    if isinstance(content, dict):  # a tool's result, which templates write as JSON
        texts = (each for each in content.values() if isinstance(each, str))
    return [None if each is None else str(each) for each in texts]


def omission_in(text: str, conversation: Conversation) -> str:
    """What the template's text lacks, in words that follow "examples", or nothing."""
    messages, place = conversation.messages, 0
    if any(_name_of(tool) not in text for tool in conversation.tools or []):
        return "lack the name of one of their `tools`"
    for message in messages:
        if isinstance(content := message.get("content"), list) and content and str(content) in text:
            return "have a list of parts written out as Python's text of that list"
        if None in _texts(message):
            return "have a part that is no text, such as an image"
        for what, wanted in _wanted_of(message, is_last=message is messages[-1]):
            # Some templates move the system's message into the last one of the user.
            start = 0 if message["role"] == "system" else place
            forms = {wanted, *(json.dumps(wanted, ensure_ascii=each)[1:-1] for each in (0, 1))}  # type: ignore[arg-type]
            ends = [at + len(form) for form in forms if (at := text.find(form, start)) >= 0]
            if not ends:
                return f"lack {what}"
            place = place if message["role"] == "system" or "call" in what else min(ends)
    return ""


def _wanted_of(message: Message, is_last: bool) -> Iterator[tuple[str, str]]:
    """Templates leave out the reasoning of earlier answers on purpose, and trim each text."""
    for call in message.get("tool_calls") or []:
        yield "the name of a tool that is called", _name_of(call)
    if is_last and (reasoning := next(filter(None, map(message.get, _REASONING)), None)):
        yield "the reasoning of their last answer", str(reasoning).strip()
    for text in filter(None, _texts(message)):
        is_answer = message["role"] == "assistant"
        reasoning, _end, said = text.rpartition(_END_OF_REASONING) if is_answer else ("", "", text)
        if is_last and reasoning:
            yield "the reasoning of their last answer", reasoning.rpartition("<think>")[2].strip()
        yield f"the text of a message of the {message['role']}", said.strip()


def _name_of(tool: Any) -> str:
    function = tool.get("function") or tool if isinstance(tool, dict) else None
    if not isinstance(function, dict) or not (name := function.get("name") or tool.get("type")):
        raise ValueError("each tool, and each call of one, must be a mapping with a `name`")
    return str(name)
