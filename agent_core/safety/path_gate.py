"""From a path as the model wrote it to a real one that it may use."""

import difflib
import os
import sys
import unicodedata
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from agent_core.commands import Confinement
from agent_core.config.profile import Profile
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.file_names import escaped, unescaped
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_rules import Access, PathRules, Verdict, real_path
from agent_core.safety.scratch import SCRATCH, unused_path
from agent_core.safety.windows_paths import require_ordinary

NEIGHBOURS_COMPARED = 2000


class PathGate:
    """Every path that a tool touches passes through here. Tools hold no rules of their own."""

    def __init__(
        self,
        profile: Profile,
        approvals: Approvals,
        attachments: Iterable[Path],
        chat: str,
        confinement: Confinement | None = None,
    ) -> None:
        self._confinement = confinement
        self._task_home = real_path(confinement.home) if confinement and confinement.home else None
        self._profile = profile
        self._approvals = approvals
        self.attachments = list(dict.fromkeys(Path(unescaped(str(one))) for one in attachments))
        """Everything attached on this branch of the chat, oldest first."""
        self._rules: tuple[frozenset[Grant], PathRules] | None = None
        self._scratch = real_path(profile.chat_folder(chat) / SCRATCH)

    @property
    def scratch(self) -> Path:
        """The chat's own folder, made on first use. The model knows it as `scratch/`."""
        self._scratch.mkdir(parents=True, exist_ok=True)
        return self._scratch

    def new_scratch_file(self, name: str) -> Path:
        """A path in `scratch` that nothing has yet. `name` need not be trusted."""
        return unused_path(self.scratch, name)

    @property
    def rules(self) -> PathRules:
        grants = frozenset(self._approvals.grants)
        if self._rules is None or self._rules[0] != grants:
            self._rules = grants, self._build_rules(grants)
        return self._rules[1]

    def _build_rules(self, grants: Iterable[Grant]) -> PathRules:
        brought = [*map(real_path, self.attachments), *filter(None, [self._task_home])]
        own = [path for path in brought if path.parent == real_path(self._profile.pasted)]
        if self._confinement:
            own += [path for path in brought if real_path(self._profile.suites) in path.parents]
        given = [*grants, *(Grant(kind="read", target=str(path)) for path in brought)]
        given.append(Grant(kind="write", target=str(self._scratch)))
        closed = self._confinement.closed if self._confinement else ()
        return PathRules.build(given, self._profile, [*own, self._scratch], closed)

    @property
    def places(self) -> list[Path]:
        """Where to look when no place is named: the attachments, then the granted folders."""
        granted = sorted({*self.rules.readable, *self.rules.writable} - {self._scratch})
        return list(dict.fromkeys([*map(real_path, reversed(self.attachments)), *granted]))

    def name_of(self, path: Path) -> str:
        """The shortest text that `locate` takes back to `path`."""
        if path.is_relative_to(self._scratch) and not self._attached_as(SCRATCH):
            return escaped((SCRATCH / path.relative_to(self._scratch)).as_posix())
        for attachment in self.attachments:
            root = real_path(attachment)
            if path.is_relative_to(root) and len(self._attached_as(attachment.name)) == 1:
                return escaped((Path(attachment.name) / path.relative_to(root)).as_posix())
        return shown(path, self._task_home)

    def location_of(self, path: Path) -> str:
        """Where it lies, as the user would write it."""
        return shown(path, self._task_home)

    def locate(self, text: str, *, follow: bool = True) -> Path:
        """The real path that `text` means, whether or not it exists or is allowed.

        A relative path is tried as an attachment's name, inside each of `places`, in the scratch
        folder and under `~`.
        """
        if "\0" in text:
            raise DeskhandError("A path can't hold a null character. Check the path.")
        resolve = real_path if follow else _entry_path
        given = self._expanded(text)
        if given.is_absolute() or given.root:
            return resolve(given)
        first, *rest = given.parts or ("",)
        attached = self._attached_as(first)
        if len(attached) > 1:
            choices = ", ".join(map(shown, attached))
            raise DeskhandError(f"Several attachments are named {first}. Use one of: {choices}")
        if attached:
            return resolve(attached[0].joinpath(*rest))
        if first == SCRATCH:
            return resolve(self.scratch.joinpath(*rest))
        folders = [place for place in self.places if place.is_dir()]
        own = [self._scratch] if given.parts else []
        candidates = [resolve(folder / given) for folder in (*folders, *own, Path.home())]
        return next((path for path in candidates if os.path.lexists(path)), candidates[0])

    async def readable(self, text: str) -> Path:
        """An existing file or folder that may be read, after asking the user if need be."""
        path = self.locate(text)
        verdict = self.check(path, "read")
        if verdict == "ask" and (os.path.lexists(path) or text.startswith("~") or _rooted(text)):
            folder = path if path.is_dir() else path.parent
            # Offering the whole home or disk for the sake of one file would grant far too much.
            wide = folder != path and Path.home().is_relative_to(folder)
            grant = Grant(kind="read", target=escaped(str(path if wide else folder)))
            await self._approvals.require("read", f"Read {shown(path)}", grant=grant)
            verdict = "allow"
        if not os.path.exists(path):
            raise DeskhandError(self._missing(text, path, may_list=verdict == "allow"), "missing")
        return path

    async def searchable(self, text: str) -> tuple[Path, PathRules]:
        """A place to search, and the rules to apply to each file on the way."""
        path = self.locate(text)
        if path == Path(path.anchor):
            raise DeskhandError(
                "Searching from the filesystem's root is refused: it is far too slow. Search "
                "under ~ or a folder inside it, and broaden the name instead."
            )
        path = await self.readable(text)
        return path, self.rules.also_reading(path)

    def to_write(self, text: str, *, existing: bool = False) -> Path:
        """Where `text` is to be written. A link is followed, and so stays a link.

        A new file given by its name alone goes to a folder granted for writing, or else to scratch.
        """
        path = self.locate(text)
        in_view = any(path.is_relative_to(place) for place in (*self.places, self._scratch))
        if not existing and _is_bare(text) and not (in_view and os.path.lexists(path)):
            granted = (p for p in self.places if p.is_dir() and p in self.rules.writable)
            path = real_path(next(granted, self.scratch) / text)
        elif not os.path.lexists(path):
            path = real_path(self._under_known_folder(text) or path)
        self.check(path, "write")
        return path

    def entry(self, text: str) -> Path:
        """What `text` names, to be moved or deleted. Of a link, that is the link itself."""
        path = self.locate(text, follow=False)
        self.check(path, "write")
        return path

    def destination(self, text: str, source: Path) -> Path:
        """A new name stays beside `source`, and a new folder goes in the place that holds it."""
        given = self._expanded(text)
        first = given.parts[0] if given.parts else SCRATCH
        if given.anchor or first == SCRATCH or self._attached_as(first):
            return self.entry(text)
        holders = [place for place in self.places if place in source.parents]
        base = holders[0] if holders and not _is_bare(text) else source.parent
        beside = os.path.lexists(base / given.parts[0])
        known = None if beside else self._under_known_folder(text)
        return self.entry(str(known or base / given))

    def needs_approval_to_change(self, path: Path) -> bool:
        return self.check(path, "write") == "ask"

    def require_movable(self, path: Path) -> None:
        """A folder can't take a closed place along, nor be one that everything else is in."""
        held = [place for place in self.rules.closed if os.path.lexists(place)]
        if any(place.is_relative_to(path) for place in (real_path("~"), self._scratch, *held)):
            raise DeskhandError(
                f"{shown(path)} can't be moved or deleted as a whole, because it holds the home "
                "folder, credentials or Deskhand's own data. Name the files in it instead.",
                "refused",
            )

    def write_grant(self, paths: Iterable[Path]) -> Grant | None:
        """The folder that a card offers to allow, unless that would be the whole home or more."""
        folder = common_folder(path for path in paths if self.needs_approval_to_change(path))
        if folder is None or real_path("~").is_relative_to(folder):
            return None
        return Grant(kind="write", target=escaped(str(folder)))

    def missing(self, path: Path) -> str:
        return self._missing(self.name_of(path), path, may_list=self.rules.judge(path) == "allow")

    def check(self, path: Path, access: Access) -> Verdict:
        """The rules' verdict, except that a closed path raises."""
        verdict = self.rules.judge(path, access)
        if verdict == "deny":
            raise DeskhandError(
                f"{shown(path)} is closed: it may hold credentials or Deskhand's own data, and no "
                "grant opens it. Go on without it.",
                "refused",
            )
        return verdict

    def _expanded(self, text: str) -> Path:
        if sys.platform == "win32":
            require_ordinary(text, [*self.places, real_path("~"), self._scratch])
        if self._task_home and Path(text).parts[:1] == ("~",):
            return self._task_home.joinpath(*Path(text).parts[1:])
        return Path(os.path.expanduser(text))

    def _under_known_folder(self, text: str) -> Path | None:
        """Where a path to be made is, if it starts with a folder that `locate` finds."""
        first, *rest = Path(text).parts or ("",)
        folder = self.locate(first)
        return folder.joinpath(*rest) if _is_bare(first) and folder.is_dir() else None

    def _attached_as(self, name: str) -> list[Path]:
        return [path for path in self.attachments if _spelling(path.name) == _spelling(name)]

    def _missing(self, text: str, path: Path, *, may_list: bool) -> str:
        """Near matches come only from places that may be read, so they leak no names."""
        absent = path
        while not os.path.exists(absent.parent) and absent.parent != absent:
            absent = absent.parent
        nearby = list(map(real_path, self.attachments))
        if may_list and absent.parent.is_dir() and os.access(absent.parent, os.R_OK):
            nearby += islice(absent.parent.iterdir(), NEIGHBOURS_COMPARED)
        names = {p.name.casefold(): p for p in nearby if self.rules.judge(real_path(p)) == "allow"}
        close = dict.fromkeys(
            self.name_of(names[name])
            for wanted in (absent.name, path.name)
            for name in difflib.get_close_matches(wanted.casefold(), names, cutoff=0.5)
        )
        if close:
            return f"{text} does not exist. Did you mean: {', '.join(close)}?"
        if self.attachments:
            attached = ", ".join(self.name_of(real_path(p)) for p in self.attachments[-10:])
            return f"{text} does not exist. Attached: {attached}."
        return f"{text} does not exist. Try find_files with part of the name, under ~."


def shown(path: Path, home: Path | None = None) -> str:
    """`path` as people write it, with `~` for their home."""
    home = home or real_path(Path.home())
    if path.is_relative_to(home) and home != Path(home.anchor):
        return escaped((Path("~") / path.relative_to(home)).as_posix())
    return escaped(str(path))


def common_folder(paths: Iterable[Path]) -> Path | None:
    """The nearest folder that holds them all. Paths on different drives have none."""
    try:
        return Path(os.path.commonpath([path.parent for path in paths]))
    except ValueError:
        return None


def _entry_path(path: Path) -> Path:
    """Like `real_path`, but the last name is kept as it is, even if it is a link's."""
    if path.name in ("", ".."):
        return real_path(path)
    return Path(unescaped(str(real_path(path.parent) / path.name)))


def _spelling(name: str) -> str:
    return unicodedata.normalize("NFC", escaped(name))


def _is_bare(text: str) -> bool:
    return os.path.expanduser(text) == text == Path(text).name and text not in ("..", SCRATCH)


def _rooted(text: str) -> bool:
    return bool(Path(text).anchor)
