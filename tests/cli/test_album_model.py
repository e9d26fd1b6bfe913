"""Random commands and changes to the photos, against a simple model of the user's answers.

NEOCOG_SEEDS=200 runs that many sequences.
"""

import copy
import os
import random
import shutil
from dataclasses import dataclass, field

import pytest
from PIL import Image

from album_kit import Album, networks
from conftest import ORL

NAMES = ["Ana", "Ben", "Zoë", "李"]
STEPS = 60


@dataclass
class Answer:
    """What the user has said of one photo's face."""

    person: str | None = None
    hidden: str | None = None  # "ignored" or "forgotten"
    rejected: set = field(default_factory=set)
    left: set = field(default_factory=set)  # the groups that it was rejected from


class Run:
    def __init__(self, album, network_pair, seed):
        self.album, self.network_pair, self.draw = album, network_pair, random.Random(seed)
        self.answers = {}  # for each photo, by a number of the model's own
        self.people = set()
        self.history = []
        self.files = {}  # the photo in each file, by its name
        self.deleted = []
        self.unused = [(person, number) for person in range(1, 5) for number in range(1, 11)]
        self.draw.shuffle(self.unused)
        self.serial = 0
        for _ in range(16):
            self.add_photo()
        album.start()
        self.faces = album.faces()

    def path(self, file):
        return self.album.photos / f"{file}.png"

    def new_file(self, photo=None):
        self.serial += 1
        self.files[f"f{self.serial}"] = photo or self.serial
        return self.path(f"f{self.serial}")

    def new_photo(self, like=None):
        for answers in (self.answers, *(answers for answers, _ in self.history)):
            answers[self.serial] = copy.deepcopy(answers[like]) if like else Answer()

    def any_file(self):
        return self.draw.choice(sorted(self.files))

    def add_photo(self):
        person, number = self.unused.pop()
        shutil.copy(ORL / f"s{person}" / f"{number}.png", self.new_file())
        self.new_photo()

    def move(self):
        file = self.any_file()
        self.path(file).rename(self.new_file(self.files.pop(file)))

    def copy(self):
        file = self.any_file()
        shutil.copy(self.path(file), self.new_file(self.files[file]))

    def delete(self):
        file = self.any_file()
        self.deleted.append((self.files.pop(file), self.path(file).read_bytes()))
        self.path(file).unlink()

    def restore(self):
        if self.deleted:
            photo, content = self.deleted.pop()
            self.new_file(photo).write_bytes(content)

    def edit(self):
        file = self.any_file()
        if any(photo == self.files[file] for photo, _ in self.deleted):
            return
        self.serial += 1
        picture = Image.open(self.path(file))
        picture.putpixel((self.serial % 90, 0), 255 - picture.getpixel((self.serial % 90, 0)))
        picture.save(self.path(file))
        self.new_photo(like=self.files[file])
        self.files[file] = self.serial

    def change_network(self):
        self.album.scan("--network", self.draw.choice(self.network_pair))

    def answer(self, *command):
        self.history.append(copy.deepcopy((self.answers, self.people)))
        self.album(*command)

    def some_faces(self):
        files = self.draw.sample(sorted(self.faces), min(self.draw.randint(1, 2), len(self.faces)))
        return files, ["--face", *(self.faces[file]["face"] for file in files)]

    def groups(self):
        return sorted({each["group"] for each in self.faces.values()} - {None})

    def name_faces(self):
        name = self.draw.choice(NAMES)
        files, option = self.some_faces()
        self.answer("name", name, *option)
        self.confirm(files, name)

    def confirm(self, files, name):
        self.people.add(name)
        for file in files:
            self.answers[self.files[file]].person = name
        for group in {self.faces[file]["group"] for file in files} - {None}:
            people = self.people_in(group)
            for said in self.answers.values():
                if group in said.left and 2 * people.count(name) > len(people):
                    said.rejected.add(name)

    def people_in(self, group):
        photos = {self.files[file] for file, each in self.faces.items() if each["group"] == group}
        return [self.answers[photo].person for photo in photos]

    def name_group(self):
        for group in self.draw.sample(self.groups(), min(len(self.groups()), 1)):
            name = self.draw.choice(NAMES)
            said = {f: self.answers[self.files[f]] for f in self.faces}
            files = [file for file, each in self.faces.items() if each["group"] == group]
            files = [file for file in files if not said[file].person] or files
            allowed = [f for f in files if name not in said[f].rejected or said[f].person == name]
            self.answer("name", name, "--group", group)
            self.confirm(allowed or files, name)

    def reject(self, ignore=()):
        files, option = self.some_faces()
        self.answer("reject", *option, *ignore)
        for file in files:
            said = self.answers[self.files[file]]
            said.person, said.hidden = None, "ignored" if ignore else None
            said.rejected |= set() if ignore else {self.faces[file]["person"]} - {None}
        for file in [] if ignore else files:
            person, group = self.faces[file]["person"], self.faces[file]["group"]
            if group and (not person or person in self.people_in(group)):
                self.answers[self.files[file]].left.add(group)

    def ignore(self):
        self.reject(["--ignore"])

    def regroup(self):
        groups = self.draw.sample(self.groups(), min(len(self.groups()), self.draw.randint(1, 2)))
        if groups:
            self.answer("split" if len(groups) == 1 else "merge", "--group", *groups)
            for said in self.answers.values():
                said.left |= {groups[0]} if said.left & set(groups) else set()

    def rename(self):
        old, new = self.draw.sample(NAMES, 2)
        if old in self.people:
            self.answer("rename", old, new)
            self.people = self.people - {old} | {new}
            for said in self.answers.values():
                said.person = new if said.person == old else said.person
                said.rejected = {new if name == old else name for name in said.rejected}

    def forget(self):
        """It also takes the suggested faces, and those of deleted photos cannot be seen here."""
        name = self.draw.choice(NAMES)
        if name in self.people and not self.deleted:
            self.album("forget", name)
            self.history.clear()
            self.people.remove(name)
            for file, each in self.faces.items():
                if each["person"] == name:
                    self.answers[self.files[file]] = Answer(hidden="forgotten")
            for said in self.answers.values():
                said.rejected.discard(name)

    def undo(self):
        if self.history:
            self.album("undo")
            self.answers, self.people = self.history.pop()

    def step(self):
        changes = [self.add_photo, self.move, self.copy, self.delete, self.restore, self.edit]
        answers = [self.name_faces, self.name_group, self.reject, self.undo] * 3
        others = [self.ignore, self.regroup, self.regroup, self.rename, self.rename, self.forget]
        action = self.draw.choice([*changes, *answers, *others, self.change_network])
        if len(self.faces) < 4:
            action = self.add_photo
        action()
        if action in changes:
            self.album.scan()
        return action.__name__

    def check(self, story):
        self.faces = self.album.faces()
        said = {file: self.answers[photo] for file, photo in self.files.items()}
        assert self.faces.keys() == {file for file in said if not said[file].hidden}, story
        for file, each in self.faces.items():
            confirmed = each["person"] if each["state"] == "confirmed" else None
            assert confirmed == said[file].person, (file, story)
            assert (each["state"] == "unnamed") == (each["person"] is None), (file, story)
            if each["state"] == "suggested":
                assert each["person"] in self.people - said[file].rejected, (file, story)


@pytest.mark.parametrize("seed", range(int(os.environ.get("NEOCOG_SEEDS", "2"))))
def test_the_album_holds_what_the_user_said(neocog, needs, tmp_path_factory, tmp_path, seed):
    needs("sqlite")
    pair = networks(tmp_path_factory.getbasetemp())
    run = Run(Album(neocog, tmp_path, pair[0]), pair, seed)
    story = []
    for _ in range(STEPS):
        story.append(run.step())
        run.check(story)
    assert run.album.sql("PRAGMA integrity_check") == [("ok",)]

    packs = "SELECT * FROM vector_packs UNION ALL SELECT * FROM label_packs"
    run.album.scan()
    kept = run.album.sql(packs)
    run.album.sql("DELETE FROM vector_packs")
    run.album.sql("UPDATE label_packs SET faces = NULL")
    run.album.scan()
    assert run.album.sql(packs) == kept
