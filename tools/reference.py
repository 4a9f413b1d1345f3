"""Write docs/reference from the documentation in the plugins and roles: python -m tools.reference"""

from __future__ import annotations

import json
import re
import runpy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from ansible.parsing.plugin_docs import read_docstring
from antsibull_docs_parser import dom, parser

from tools.env import ROOT

Doc = Mapping[str, Any]

COLLECTION = "stackplan.compute"
DIRECTORY = ROOT / "docs" / "reference"
PLUGIN_DIRECTORIES = {"module": "modules", "filter": "filter", "callback": "callback"}
NOTICE = "<!-- `make docs` writes this page from {}. -->"


@dataclass(frozen=True)
class Subject:
    kind: str
    name: str
    source: Path
    doc: Doc
    examples: str = ""
    returns: Doc | None = None

    @property
    def page_name(self) -> str:
        return page_name(self.name, self.kind)


def page_name(name: str, kind: str) -> str:
    return f"{name}_{kind}.md"


def subjects() -> Iterator[Subject]:
    for kind, directory in PLUGIN_DIRECTORIES.items():
        # A .yml file beside a plugin holds its documentation, and sorts after it.
        sources = {path.stem: path for path in sorted((ROOT / "plugins" / directory).glob("[!_]*.*"))}
        for name, path in sources.items():
            found = read_docstring(str(path), ignore_errors=False)
            yield Subject(kind, name, path, found["doc"], found["plainexamples"] or "", found["returndocs"])
    for role in sorted(ROOT.glob("roles/[!_]*/")):
        path = role / "meta" / "argument_specs.yml"
        doc = yaml.safe_load(path.read_text())["argument_specs"]["main"]
        readme = {"name": "The role's README, with an example", "link": f"../../roles/{role.name}/README.md"}
        yield Subject("role", role.name, path, doc | {"seealso": [readme, *doc.get("seealso", ())]})


def fragment(reference: str) -> Doc:
    module, _, variable = reference.removeprefix(f"{COLLECTION}.").partition(".")
    holder = runpy.run_path(str(ROOT / "plugins" / "doc_fragments" / f"{module}.py"))["ModuleDocFragment"]
    doc: Doc = yaml.safe_load(getattr(holder, variable.upper() or "DOCUMENTATION"))
    return doc


def listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) else list(value or ())


def code(value: object) -> str:
    return f"`{value if isinstance(value, str) and value else json.dumps(value)}`"


def link(fqcn: str, kind: str) -> str:
    collection, _, name = fqcn.rpartition(".")
    return f"[{code(name)}]({page_name(name, kind)})" if collection == COLLECTION else code(fqcn)


def markdown(text: str) -> str:
    """Ansible's markup as Markdown. The parser's own renderer writes HTML, which is hard to read in an editor."""
    return "".join(_part(part) for paragraph in parser.parse(text, parser.Context(), "exception") for part in paragraph)


def _part(part: dom.AnyPart) -> str:
    if isinstance(part, dom.TextPart):
        return re.sub(r"[\\`*<\[]|(?<!\w)_", r"\\\g<0>", part.text)
    if isinstance(part, (dom.OptionNamePart, dom.ReturnValuePart)):
        return code(part.name if part.value is None else f"{part.name}: {part.value}")
    if isinstance(part, dom.OptionValuePart):
        return code(part.value)
    if isinstance(part, dom.EnvVariablePart):
        return code(part.name)
    if isinstance(part, dom.CodePart):
        return code(part.text)
    if isinstance(part, dom.ModulePart):
        return link(part.fqcn, "module")
    if isinstance(part, dom.PluginPart):
        return link(part.plugin.fqcn, part.plugin.type)
    if isinstance(part, (dom.BoldPart, dom.ItalicPart)):
        return f"*{part.text}*"
    if isinstance(part, dom.LinkPart):
        return f"[{part.text}]({part.url})"
    if isinstance(part, dom.URLPart):
        return f"<{part.url}>"
    raise ValueError(f"No Markdown is defined for {part}")


def paragraphs(value: Any) -> list[str]:
    return [markdown(text) for text in listed(value)]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    lines = [header, ["---"] * len(header), *body] if body else []
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _facts(entry: Doc) -> Iterator[str]:
    """What an option or a return value says of itself, beyond its description."""
    if entry.get("required"):
        yield "**Required.**"
    values = {
        "Choices": entry.get("choices"),
        "Default": [entry["default"]] if entry.get("default") is not None else None,
        "Alias": entry.get("aliases"),
        "Environment": [each["name"] for each in entry.get("env", ())],
        "In ansible.cfg": [f"[{each['section']}] {each['key']}" for each in entry.get("ini", ())],
        "Example": [entry["sample"]] if "sample" in entry else None,
    }
    yield from (f"{label}: {', '.join(map(code, each))}." for label, each in values.items() if each)
    if "returned" in entry:
        yield f"Returned: {markdown(entry['returned'])}."


def _rows(entries: Doc | None, prefix: str = "") -> Iterator[list[str]]:
    for name, entry in (entries or {}).items():
        kind = entry.get("type", "str")
        meaning = " ".join([*paragraphs(entry["description"]), *_facts(entry)])
        yield [code(prefix + name), f"{kind} of {entry['elements']}" if "elements" in entry else kind, meaning]
        children = entry.get("suboptions") or entry.get("options") or entry.get("contains")
        yield from _rows(children, f"{prefix}{name}{'[]' if kind == 'list' else ''}.")


def _entries(entries: Doc | None) -> str:
    return table(("Name", "Type", "Meaning"), _rows(entries))


def _attribute(name: str, attribute: Doc) -> list[str]:
    words = [*paragraphs(attribute["description"]), *paragraphs(attribute.get("details"))]
    groups = ", ".join(map(code, listed(attribute.get("membership"))))
    return [code(name), attribute["support"], " ".join([*words, groups])]


def _see_also(entry: Doc) -> str:
    if "link" in entry:
        return f"[{entry['name']}]({entry['link']})"
    return link(entry["module"], "module") if "module" in entry else link(entry["plugin"], entry["plugin_type"])


def page(subject: Subject) -> str:
    doc = subject.doc
    fragments = [fragment(reference) for reference in listed(doc.get("extends_documentation_fragment"))]
    shared_options = {
        name: each
        for part in reversed(fragments)
        for name, each in part.get("options", {}).items()
        if name not in doc.get("options", {})
    }
    attributes = {name: each for part in (*fragments, doc) for name, each in part.get("attributes", {}).items()}

    def gathered(key: str) -> str:
        return bullets(text for part in (doc, *fragments) for text in paragraphs(part.get(key)))

    sections = {
        "Requirements": gathered("requirements"),
        "Examples": subject.examples.strip() and f"```yaml\n{subject.examples.strip()}\n```",
        "Options": _entries(doc.get("options")),
        "Shared options": _entries(shared_options),
        "Attributes": table(("Name", "Support", "Meaning"), map(_attribute, attributes, attributes.values())),
        "Notes": gathered("notes"),
        "Return values": _entries(subject.returns),
        "See also": bullets(map(_see_also, doc.get("seealso", ()))),
    }
    blocks = [
        NOTICE.format(subject.source.relative_to(ROOT)),
        f"# {COLLECTION}.{subject.name} {subject.kind}",
        markdown(doc["short_description"]) + ".",
        *paragraphs(doc.get("description")),
        *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body),
    ]
    return "\n\n".join(blocks) + "\n"


def index(found: Sequence[Subject]) -> str:
    rows = (
        [link(f"{COLLECTION}.{each.name}", each.kind), each.kind, markdown(each.doc["short_description"])]
        for each in found
    )
    return f"{NOTICE.format('plugins and roles')}\n\n# Reference\n\n{table(('Name', 'Kind', 'Purpose'), rows)}\n"


def pages() -> dict[str, str]:
    """The text of each file that belongs in docs/reference."""
    found = list(subjects())
    return {"README.md": index(found)} | {subject.page_name: page(subject) for subject in found}


def main() -> None:
    wanted = pages()
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    for path in DIRECTORY.glob("*.md"):
        path.unlink()
    for name, text in wanted.items():
        (DIRECTORY / name).write_text(text)
    print(f"Wrote {len(wanted)} pages to {DIRECTORY.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
