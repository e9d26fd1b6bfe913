"""The help, the man page, the completions and the docs."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest


def commands(neocog, *words):
    """Every command that runs, with its words joined, as in "album scan"."""
    text = neocog(*words, "--help").stdout
    listed = re.findall(r"^  ([a-z]+) +[A-Z]", text.partition("\nExamples:\n")[0], re.MULTILINE)
    if "\nOptions:\n" in text:
        return [" ".join(words)]
    return [command for word in listed for command in commands(neocog, *words, word)]


@pytest.fixture(scope="module")
def helps(neocog):
    return {name: neocog(*name.split(), "--help").stdout for name in commands(neocog)}


def options_in(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.split("Options:")[1], re.MULTILINE)


def test_every_command_has_help_with_an_example(neocog, helps):
    assert {"train", "recognize", "import", "album scan", "classic mlp"} <= set(helps)
    for command, text in helps.items():
        assert f"Example:\n  neocog {command}" in text
        assert neocog("help", *command.split()).stdout == text


def test_the_overview_groups_commands_by_job(neocog):
    groups = neocog("--help").stdout.split("\n\n")
    (learning,) = (group for group in groups if "\n  train " in group)
    assert "\n  recognize " in learning
    assert "\n  classic " not in learning


def test_the_man_page_has_every_command_with_its_options(neocog, helps):
    page = neocog("--man").stdout
    sections = page.replace("\\-", "-").split('.SS "neocog ')
    for command, text in helps.items():
        (section,) = (s for s in sections if s.startswith(f"{command}\\fR"))
        assert all(f"{option}\\fR" in section for option in options_in(text)), command
    if shutil.which("groff"):
        checked = subprocess.run(
            ["groff", "-man", "-ww", "-z"], input=page, text=True, capture_output=True, check=True
        )
        assert checked.stderr == ""


def test_the_docs_name_every_command_and_no_option_that_is_gone(helps, orl):
    docs = orl.parents[1] / "docs"
    index = (docs / "commands.md").read_text()
    assert [name for name in helps if f"`{name.split()[0]}`" not in index] == []
    for page in [docs.parent / "README.md", *docs.glob("*.md")]:
        for command, text in helps.items():
            for line in re.findall(rf"neocog {command} ([^`|#\n]*)", page.read_text()):
                used = set(re.findall(r"(?<!\S)--[a-z-]+", line))
                assert used <= set(options_in(text)), f"{page.name}: {command} {line}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_no_link_is_dead_and_the_readme_leads_to_every_page(orl):
    root = orl.parents[1]
    readme, pages = root / "README.md", sorted(root.glob("docs/*.md"))
    dead = []
    for page in [readme, *pages]:
        for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {link}")
    assert not dead, "\n".join(dead)
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []


COMPLETIONS = {
    "recog": "recognize",
    "album sc": "album scan",
    "--vers": "--version",
    "--completion z": "--completion zsh",
    "classic mlp --topo": "classic mlp --topology",
    "album faces --state conf": "album faces --state confirmed",
    "info --format=js": "info --format=json",
    "train --network rob": "train --network robust",
    "train --network fam": "train --network family photo.jpg",
    "train -o fam": "train -o family photo.jpg",
    "fetch yu": "fetch yunet",
    "bench cn": "bench cnns",
    "recognize --live fam": "recognize --live family photo.jpg",
    "recognize --annotate f": "recognize --annotate folder",
    "recognize --top fam": "recognize --top fam",
}


@pytest.mark.parametrize(
    ("shell", "flags", "loading"),
    [
        ("bash", ["--norc", "--noprofile"], "source ./script"),
        ("zsh", ["-f"], "mv script _neocog; fpath+=($PWD); autoload compinit; compinit -u -D"),
    ],
)
def test_tab_completes_in_a_real_shell(neocog, tmp_path, shell, flags, loading):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "script").write_text(neocog("--completion", shell).stdout)
    (tmp_path / "family photo.jpg").touch()
    (tmp_path / "folder").mkdir()
    typed = [loading, 'neocog() { echo "$*" >> lines; }']
    typed += [f"neocog {start}\t" for start in COMPLETIONS]
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"}
    with subprocess.Popen(
        ["setsid", "--ctty", shell, *flags],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=tmp_path,
        env=environment | {"PS1": "ready \\#>" if shell == "bash" else "ready %!>"},
    ):
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal:
            for number, line in enumerate([*typed, "exit"], 1):
                shown = b""
                while f"ready {number}>".encode() not in shown:
                    assert select.select([terminal], [], [], 60)[0], shown
                    shown += terminal.read(4096)
                terminal.write(f"{line}\n".encode())
    lines = (tmp_path / "lines").read_text().splitlines()
    assert [line.rstrip("/") for line in lines] == list(COMPLETIONS.values())
