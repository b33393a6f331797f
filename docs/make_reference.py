"""Write reference.md from the public functions and their settings: python docs/make_reference.py"""

import inspect
from pathlib import Path

import cnasql
from cnasql.cli.app import description
from cnasql.cli.commands import Command
from cnasql.cli.flags import ALIASES, flag, help_text
from cnasql.cli.other_commands import OTHERS
from cnasql.publishing import PUBLIC, Public
from cnasql.settings.data import DataSettings
from cnasql.settings.option import Option
from cnasql.settings.output import LogSettings, OutputSettings

PAGE = Path(__file__).with_name("reference.md")

OPENING = """# Reference

Made by `python docs/make_reference.py` from the code, so edit the code and not this page. An option has one name: a
flag such as `--con-msc` is the keyword `con_msc=` in Python and the key `con_msc` in an analysis file.
`help(cnasql.cna)` and `cnasql run --help` show the same.
"""

SHARED = {
    "Data options": DataSettings.options(),
    "Output options": {**OutputSettings.options(), **LogSettings.options()},
}


def option_table(options: list[Option]) -> str:
    rows = ["| option | meaning |", "|---|---|"]
    for option in options:
        usage = " ".join([", ".join([flag(option.name), *ALIASES.get(option.name, ())]), option.kind.placeholder])
        cells = (f"`{usage.strip()}`", help_text(option).replace("*", r"\*"))
        rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(rows)


def call(function: Public) -> str:
    leading = [*function.arguments, *function.positional]
    more = ["…"] if function.settings.options() else []
    return f"cnasql.{function.body.__name__}({', '.join([*leading, *more])}) -> {function.returns}"


def command_section(function: Public) -> list[str]:
    command = Command(function)
    options = {**function.settings.options(), **command.display_options}
    shared = [title for title, group in SHARED.items() if group.keys() <= options.keys()]
    special = [option for name, option in options.items() if not any(SHARED[t].get(name) == option for t in shared)]
    parts = [f"### `{function.command}`", description(function.body), f"    {command.example()}\n    {call(function)}"]
    if special:
        parts.append(option_table(special))
    if shared:
        links = (f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title in shared)
        parts.append(f"It takes the {' and the '.join(links)}.")
    return parts


def python_only() -> str:
    commands = {function.body.__name__ for function in PUBLIC.values()}
    rows = ["| name | what it is |", "|---|---|"]
    for name in sorted(set(cnasql.__all__) - commands):
        member = getattr(cnasql, name)
        shown = f"{name}({', '.join(inspect.signature(member).parameters)})" if inspect.isfunction(member) else name
        summary = " ".join(description(member).partition("\n\n")[0].split())
        rows.append(f"| `{shown}` | {summary} |")
    return "\n".join(rows)


def reference() -> str:
    parts = [OPENING.strip()]
    for panel in dict.fromkeys(entry.panel for entry in [*PUBLIC.values(), *OTHERS.values()]):
        parts.append(f"## {panel}")
        for function in PUBLIC.values():
            if function.panel == panel:
                parts += command_section(function)
        for name, other in OTHERS.items():
            if other.panel == panel:
                parts += [f"### `{name}`", description(other.callback), f"    {other.example}"]
    for title, options in SHARED.items():
        parts += [f"## {title}", option_table(list(options.values()))]
    return "\n\n".join([*parts, "## Other names in Python", python_only()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
