"""Skills as the model meets them: a short list in the prompt, and a tool that loads one."""

import asyncio
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from pydantic import Field

from agent_core.changes.moving import copy_bytes
from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Effects, RunStarted
from agent_core.projects.skills import SKILL_FILE, Skill
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.scratch import SCRATCH
from agent_core.safety.walk import Walk
from agent_core.storage.terms import keywords
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext

COPIES = "skills"
"""In the chat's scratch folder, where the file tools and the sandbox can read a skill's files."""
# In UTF-8, since that follows the count of tokens in any script.
DESCRIBED_BYTES, LISTED_BYTES = 440, 560
LONGEST_SUMMARY = 140
MOST_FOUND = 10
MOST_FILES, MOST_BYTES, FILES_NAMED = 500, 50_000_000, 40
STEM = 6


class UseSkillTool(BaseTool):
    """Load a skill's instructions. Other words search the skills."""

    tool_effects = Effects(origin="model")

    name: str = Field(min_length=1)

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return bool(_for_the_model(context))

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "open", f"the skill {self.name}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        skills, wanted = _for_the_model(context), self.name.strip(" /").lower()
        for skill in skills:
            if skill.name == wanted:
                return await load(skill, context)
        closest = _by_relevance(skills, wanted)[:MOST_FOUND]
        listed = "\n".join(f"- {skill.name}: {skill.description[:300]}" for skill in closest)
        raise DeskhandError(f"No skill is named {self.name}. The closest:\n{listed}", "missing")


def skill_list(context: AgentContext) -> str:
    """Those closest to the chat's first question come first, so it stays the same in a chat."""
    skills = _by_relevance(_for_the_model(context), context.log.of_type(RunStarted)[0].text)
    text = "Skills. If one fits the task, load it with use_skill first:" if skills else ""
    size = 0
    for listed, skill in enumerate(skills):
        line = f"\n- {skill.name}: {skill.description[:LONGEST_SUMMARY]}"
        if size + len(line.encode()) > DESCRIBED_BYTES:
            line = f"\n- {skill.name}"
        if (size := size + len(line.encode())) > LISTED_BYTES:
            return f"{text}\nSearch for {len(skills) - listed} more."
        text += line
    return text


def picked_skill(context: AgentContext) -> Skill | None:
    """The one that the user's message starts with, as /name."""
    started = context.log.of_type(RunStarted)[-1]
    typed = None if started.parent_run else re.match(r"/([\w-]+)(?![\w/-])", started.text)
    return next((one for one in context.scope.skills if typed and one.name == typed[1]), None)


async def load(skill: Skill, context: AgentContext) -> str:
    """Its instructions, and where its files are. Nothing in it grants anything."""
    target, rules = context.paths.scratch / COPIES / skill.name, context.paths.rules
    names, left_out = await asyncio.to_thread(_copy_files, skill, target, rules)
    parts = [f"The skill {skill.name}:", skill.body or skill.description]
    if names:
        parts.append(
            f"Its files are in {SCRATCH}/{COPIES}/{skill.name}/: {', '.join(names[:FILES_NAMED])}. "
            "There is no shell: run a Python script with run_python, by runpy.run_path."
        )
    if left_out:
        parts.append("Some of its files are left out, because there are too many or too large.")
    return "\n\n".join(parts)


def holds_skill_scripts(context: AgentContext) -> bool:
    copies = context.paths.scratch / COPIES
    return any(copies.glob("*/scripts")) or any(copies.rglob("*.py"))


def _copy_files(skill: Skill, target: Path, rules: PathRules) -> tuple[list[str], bool]:
    """A link that leads out of the skill is not followed, and closed files stay closed."""
    folder = real_path(skill.folder)
    own = (folder,) if rules.judge(real_path(skill.folder.parent)) == "deny" else ()
    inside = PathRules(readable=(folder,), closed=rules.closed, own=own)
    files = (path for path in Walk([folder], inside, seconds=10) if path.is_file())
    names, room, left_out = [], MOST_BYTES, False
    for file in islice(files, MOST_FILES):
        name, size = file.relative_to(folder).as_posix(), file.stat().st_size
        left_out |= size > room
        if size <= room and name.lower() != SKILL_FILE.lower():
            room -= size
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).unlink(missing_ok=True)
            copy_bytes(real_path(file), target / name)
            names.append(name)
    return names, left_out or next(files, None) is not None


def _for_the_model(context: AgentContext) -> list[Skill]:
    return [skill for skill in context.scope.skills if not skill.only_by_hand]


def _by_relevance(skills: Sequence[Skill], text: str) -> list[Skill]:
    def stems(words: str) -> set[str]:
        return {word.strip('"')[:STEM] for word in keywords(words)}

    wanted = stems(text[:2000])
    return sorted(skills, key=lambda one: -len(wanted & stems(f"{one.name} {one.description}")))
