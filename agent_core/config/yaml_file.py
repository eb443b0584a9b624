"""A YAML file that can say on which line each field stands."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent_core.config.layers import Place
from agent_core.config.text import config_text
from agent_core.errors import DeskhandError


@dataclass(frozen=True)
class YamlFile:
    content: Any
    lines: dict[Place, int]
    repeated: tuple[Place, ...]
    """Keys that are given twice, of which YAML would silently keep the last."""

    def line_of(self, place: Place) -> int:
        """Of the field, or else of the nearest one around it."""
        around = (place[:length] for length in range(len(place), 0, -1))
        return next((self.lines[one] for one in around if one in self.lines), 1)


def read_yaml(path: Path) -> YamlFile:
    """Raises `DeskhandError` with the `line`. The content is shared, so don't change it."""
    return parse_yaml(config_text(path.read_bytes()))


@lru_cache(maxsize=64)
def parse_yaml(text: str) -> YamlFile:
    import yaml

    lines: dict[Place, int] = {}
    repeated: list[Place] = []
    walked: set[int] = set()

    def walk(node: yaml.Node, place: Place) -> None:
        if id(node) in walked:  # an alias
            return
        walked.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                lines[(*place, index)] = item.start_mark.line + 1
                walk(item, (*place, index))
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                inner = (*place, str(key.value))
                repeated.extend([inner] if inner in lines else [])
                lines[inner] = key.start_mark.line + 1
                walk(value, inner)

    try:
        if root := yaml.compose(text, yaml.SafeLoader):
            walk(root, ())
        return YamlFile(yaml.safe_load(text), lines, tuple(repeated))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = error.problem or error.context or ""
        if "'\\t'" in problem:
            problem = "it is indented with a tab, and YAML takes only spaces"
        line = mark.line + 1 if mark else 1
        raise DeskhandError(f"This is not valid YAML: {problem}.", line=line) from error
    except yaml.reader.ReaderError as error:
        cause = f"it holds the control character U+{error.character:04X}"
        line = text.count("\n", 0, error.position) + 1
        raise DeskhandError(f"This is not valid YAML: {cause}.", line=line) from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise DeskhandError(f"This is not valid YAML: {cause}.", line=1) from error
