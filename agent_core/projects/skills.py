"""Skills in the Agent Skills format: finding, reading and writing them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from agent_core.assets import asset
from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.config.text import config_text
from agent_core.config.yaml_file import parse_yaml
from agent_core.errors import DeskhandError, explain
from agent_core.events import Record
from agent_core.file_names import escaped, unescaped
from agent_core.projects.store import Project

SKILL_FILE = "SKILL.md"
SHARED_FOLDER = ".agents/skills"
LONGEST_NAME, LONGEST_DESCRIPTION = 64, 1024
LARGEST_FILE = 200_000

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.S | re.M)
# Other assistants take "description: Use when: …", though YAML does not.
_UNQUOTED = re.compile(r"""^([\w-]+):[ \t]+([^\s"'|>].*(?:\n[ \t]+\S.*)*)""", re.M)


class Skill(Record):
    name: str
    description: str = ""
    path: str
    """Of its SKILL.md."""
    error: str | None = None
    body: str = ""
    only_by_hand: bool = False
    """The model is not told of it: `disable-model-invocation`."""

    @property
    def folder(self) -> Path:
        return Path(unescaped(self.path)).parent


def find_skills(profile: Profile, project: Project | None = None) -> list[Skill]:
    """The broken ones too. Of two with one name, the project's wins, then the user's. It blocks."""
    trusted = project.folders if project and project.trusts_skills else ()
    homes = [*_shared_folders(trusted), profile.skills, Path.home() / SHARED_FOLDER]
    skills: list[Skill] = []
    in_use: dict[str, Skill] = {}
    for skill in _skills_in([*homes, asset("skills")]):
        if not skill.error and (first := in_use.setdefault(skill.name, skill)) is not skill:
            if first.folder.resolve() == skill.folder.resolve():  # one is a link to the other
                continue
            cause = f"{first.path} has the same name, and is used instead."
            skill = skill.model_copy(update={"error": cause})
        skills.append(skill)
    return skills


def skills_offered_by(folders: Iterable[str]) -> list[Skill]:
    """What trusting a project with these folders would add."""
    return _skills_in(_shared_folders(folders))


def save_skill(profile: Profile, name: str, description: str, body: str) -> Skill:
    """As a new skill of the profile's."""
    import yaml

    name, description = _checked_name(name), " ".join(description.split())
    if not 0 < len(description) <= LONGEST_DESCRIPTION:
        raise DeskhandError(f"Say when to use it, in at most {LONGEST_DESCRIPTION:,} characters.")
    if not body.strip():
        raise DeskhandError("The skill has no steps. Write what is to be done.")
    if (file := profile.skills / name / SKILL_FILE).exists():
        raise DeskhandError(f"You have a skill named {name} already. Choose another name.")
    fields = {"name": name, "description": description}
    front = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)
    with replacing(file) as draft:
        draft.write_text(f"---\n{front}---\n\n{body.strip()}\n", encoding="utf-8")
    return _read(file)


def _shared_folders(folders: Iterable[str]) -> list[Path]:
    return [Path(unescaped(folder), SHARED_FOLDER) for folder in folders]


def _skills_in(homes: Iterable[Path]) -> list[Skill]:
    files = (sorted(home.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")) for home in homes)
    return [_read(file) for found in files for file in found]


def _read(file: Path) -> Skill:
    try:
        if not file.is_file() or (status := file.stat()).st_size > LARGEST_FILE:
            raise DeskhandError(f"It must be a text file of at most {LARGEST_FILE // 1000} kB.")
        return _parsed(file, status.st_mtime_ns, status.st_size)
    except (DeskhandError, OSError) as error:
        line = getattr(error, "details", {}).get("line")
        cause = f"Line {line}: {error}" if line else explain(error)
        return Skill(name=escaped(file.parent.name), path=escaped(str(file)), error=cause)


@lru_cache(maxsize=2000)
def _parsed(file: Path, *_version: int) -> Skill:
    text = re.sub(r"\r\n?", "\n", config_text(file.read_bytes()))
    if not (parts := _FRONT_MATTER.match(text)):
        raise DeskhandError("It must begin with a name and a description, between lines of ---.")
    fields = _fields("\n" * text.count("\n", 0, parts.start(1)) + parts[1])
    description = fields.get("description")
    if not (isinstance(description, str) and description.strip()):
        raise DeskhandError("It has no description. Add a line that says when to use it.")
    description = " ".join(description.split())
    if len(description) > LONGEST_DESCRIPTION:
        raise DeskhandError(f"Its description is over {LONGEST_DESCRIPTION:,} characters.")
    return Skill(
        name=_checked_name(str(fields.get("name") or file.parent.name)),
        description=description,
        path=escaped(str(file)),
        body=parts[2].strip(),
        only_by_hand=str(fields.get("disable-model-invocation")).lower() == "true",
    )


def _fields(front_matter: str) -> dict[str, object]:
    def quoted(field: re.Match[str]) -> str:
        key, value = field[1], field[2].replace("'", "''")
        is_prose = key.lower() != "name" and (key.lower() != "description" or value[0] != "[")
        return f"{key}: '{value}'" if is_prose and re.search(r":\s|^[\[`*@]", value) else field[0]

    try:
        parsed = parse_yaml(front_matter)
    except DeskhandError:
        parsed = parse_yaml(_UNQUOTED.sub(quoted, front_matter))
    if not isinstance(parsed.content, dict):
        raise DeskhandError("Its front matter must have lines such as `name: my-skill`.")
    for place in parsed.repeated:
        raise DeskhandError(f"{place[-1]} is given twice.", line=parsed.line_of(place))
    return {str(key).lower(): value for key, value in parsed.content.items()}


def _checked_name(name: str) -> str:
    """Capitals, spaces and underscores are harmless, and are mended."""
    name = re.sub(r"[\s_]+", "-", name.strip().lower())
    if not re.fullmatch(rf"\w[\w-]{{0,{LONGEST_NAME - 1}}}", name):
        raise DeskhandError(
            f"A skill's name has 1 to {LONGEST_NAME} lower-case letters, digits or hyphens."
        )
    return name
