"""Judge the words in a module's result."""

import re

REQUEST_ID = re.compile(r"req-[0-9a-f-]{36}")


def missing_from(text, *words):
    """`assert not missing_from(message, "a", "b"), message`"""
    return [word for word in words if word not in text]


def sentence(result, *words, has_request_id=False):
    """Asserts that the message is one plain line, or a refusal's list, with these words. Returns the result."""
    message = re.sub("\n(- |    )", " ", result["msg"]) if result.get("refused") else result["msg"]
    assert not missing_from(message.lower(), *map(str.lower, words)), message
    assert not re.search(r"Traceback|Unexpected \w+ in|\n|<\w+|0x[0-9a-f]{6}|\{['\"]", message), message
    assert REQUEST_ID.search(message) or not has_request_id, message
    assert "exception" not in result
    return result


def told(result):
    """All that the changes say of their consequences."""
    return "\n".join(line for change in result.changes for line in (change["effect"], *change.get("details", ())))
