"""Lists what a build offers to programs: symbols, Python names, flags, JSON and CSV fields."""

import inspect
import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ORL = HERE.parents[1] / "datasets/orl"

# Each is run for JSON and for CSV, in a folder that _lay_out() has filled.
COMMANDS = [
    "train known -o trained.ncg --network uneven.txt",
    "recognize model.ncg known/s1/1.png others/s9/1.png missing.png",
    "recognize model.ncg known/s1/1.png --top 2",
    "recognize model.ncg - --faces whole",
    "evaluate model.ncg known others --threshold 0",
    "validate known --shots 1 --people 2 --repeats 2 --network uneven.txt",
    "enroll model.ncg s9 others/s9/1.png",
    "remove model.ncg s3",
    "verify model.ncg known/s1/1.png known/s1/2.png",
    "crop known/s1/1.png missing.png -o crops --faces whole",
    "inspect model.ncg -o features.png",
    "info",
    "info model.ncg --backend cpu",
    "info model.ncg --pictures --backend cpu",
    "export delphi -o exported",
    "import delphi -o imported.ncg",
    "bench delphi --seconds 0 --cluster-seconds 0.001 --threads 1",
]


def _output(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, timeout=300, **options)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr.decode()}")
    return str(done.stdout.decode())


def symbols(library: Path) -> list[str]:
    """The exported functions, each with its version."""
    return sorted(re.findall(r" T (\S+)", _output("nm", "-D", "--defined-only", library)))


def _parameters(function: Any) -> list[str]:
    """Each as `name`, or as `2 name` if it may be given third; `=` ends an optional one."""
    found = []
    for place, x in enumerate(inspect.signature(function).parameters.values()):
        optional = x.default is not x.empty or x.kind in (x.VAR_POSITIONAL, x.VAR_KEYWORD)
        prefix = f"{place} " if x.kind == x.POSITIONAL_OR_KEYWORD else ""
        found.append(prefix + ("**" if x.kind == x.VAR_KEYWORD else x.name) + "=" * optional)
    return found


def _members(kind: type) -> Iterator[str]:
    """What a class declares itself, and what it may be caught or used as."""
    yield from (f"is {base.__name__}" for base in kind.__mro__[1:] if issubclass(kind, Exception))
    if fields := getattr(kind, "_fields", None):
        yield f"unpacks as {', '.join(fields)}"
    declared = [*vars(kind), *getattr(kind, "__annotations__", ())]
    yield from sorted({name for name in declared if not name.startswith("_")})


def python_names(package: Any) -> dict[str, list[str]]:
    """The package's public names, with a class's members and a function's parameters."""
    found = {"neocog": [*package.__all__, "NeocogClassifier"]}
    for name in found["neocog"]:
        value = getattr(package, name)
        if not inspect.isclass(value):
            found[f"{name}()"] = _parameters(value)
            continue
        found[name] = list(_members(value))
        for member in found[name]:
            if inspect.isroutine(method := getattr(value, member, None)) and callable(method):
                found[f"{name}.{member}()"] = _parameters(method)
    found["NeocogClassifier()"] = _parameters(package.NeocogClassifier)
    return found


def flags(program: Path) -> dict[str, list[str]]:
    """The flags that each command's help names."""
    names = dict.fromkeys(command.split()[0] for command in COMMANDS)
    helps = {name: _output(program, name, "--help") for name in names}
    flag = re.compile(r"(?:^  |(?<=^  -\w), )(--?[a-z][a-z-]*)", re.MULTILINE)
    return {name: sorted(flag.findall(text)) for name, text in helps.items()}


def _json_fields(value: Any, path: str = "") -> Iterator[str]:
    """The path of each field, and again with its type unless it is null."""
    if path:
        yield path
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _json_fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from (field for field in _json_fields(item, f"{path}[]") if field != f"{path}[]")
    elif value is not None:
        yield f"{path}: { {bool: 'boolean', str: 'text'}.get(type(value), 'number') }"


def _lay_out(folder: Path) -> None:
    for person in ("known/s1", "known/s2", "known/s3", "others/s9"):
        (folder / person).mkdir(parents=True)
        for number in (1, 2):
            shutil.copy(ORL / Path(person).name / f"{number}.png", folder / person)
    shutil.copy(HERE / "uneven.txt", folder)
    shutil.copytree(HERE.parent / "formats/v1-delphi", folder / "delphi")


def fields(program: Path, folder: Path) -> dict[str, dict[str, Any]]:
    """Each command's JSON fields and CSV header. `folder` is an empty one to work in."""
    _lay_out(folder)
    frame = (HERE / "faces.pgm").read_bytes()

    def lines(command: str, form: str) -> list[str]:
        shutil.copyfile(HERE / "two-stages.ncg", folder / "model.ncg")
        shutil.rmtree(folder / "exported", ignore_errors=True)
        arguments = [*shlex.split(command), "--format", form]
        return _output(program, *arguments, cwd=folder, input=frame).splitlines()

    def json_fields(command: str) -> list[str]:
        return sorted(
            {x for line in lines(command, "json") for x in _json_fields(json.loads(line))}
        )

    return {
        "json": {command: json_fields(command) for command in COMMANDS},
        "csv": {command: "".join(lines(command, "csv")[:1]) for command in COMMANDS},
    }
