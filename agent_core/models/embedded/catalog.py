"""The models that Deskhand can fetch for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Decoding:
    """How a model is asked to write. The defaults are for a user's own file."""

    temperature: float = 0.7
    top_p: float = 0.9
    top_k: int = 40
    presence_penalty: float = 0
    longest_reply: int = 2048
    """In tokens. A model that loops would go on until its window is full."""
    template_switches: Mapping[str, bool] = field(
        default_factory=lambda: {"enable_thinking": False, "thinking": False}
    )
    """They turn thinking off, which takes minutes on a processor."""
    system_switches: str = ""
    """Words in the system message that its chat template acts on."""


@dataclass(frozen=True)
class LocalModel:
    title: str
    repo: str
    file: str
    """The GGUF file that is kept."""
    sources: Mapping[str, str | None]
    """The files to download, the large ones with their SHA-256."""
    download_bytes: int
    disk_bytes: int
    quantize: str | None = None
    """Set where the repository has only safetensors, which are converted to this type."""
    decoding: Decoding = Decoding()
    memory_gb: int = 0
    """The computer's memory from which it is suggested."""
    weak: bool = False

    def path(self, models_folder: Path) -> Path:
        return models_folder / self.file

    @property
    def size_warning(self) -> str:
        kept = f", of which {self.disk_bytes / 1e9:.1f} GB is kept" if self.quantize else ""
        return f"{self.title} is a {self.download_bytes / 1e9:.1f} GB download{kept}."


DEFAULT = "local/default"
MEDIUM = "local/medium"
SMALL = "local/small"

DESCRIPTION_FILES = dict.fromkeys(("config.json", "tokenizer.json", "tokenizer_config.json"))

CATALOG = {
    DEFAULT: LocalModel(
        title="Qwen3.5 4B",
        repo="unsloth/Qwen3.5-4B-GGUF",
        file="Qwen3.5-4B-Q4_K_M.gguf",
        sources={
            "Qwen3.5-4B-Q4_K_M.gguf": (
                "00fe7986ff5f6b463e62455821146049db6f9313603938a70800d1fb69ef11a4"
            )
        },
        download_bytes=2_740_937_888,
        disk_bytes=2_740_937_888,
        decoding=Decoding(0.7, 0.8, 20, 1.5, template_switches={"enable_thinking": False}),
        memory_gb=12,
    ),
    MEDIUM: LocalModel(
        title="SmolLM3 3B",
        repo="HuggingFaceTB/SmolLM3-3B",
        file="SmolLM3-3B-Q4_0.gguf",
        sources={
            **DESCRIPTION_FILES,
            "chat_template.jinja": None,
            "model-00001-of-00002.safetensors": (
                "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd"
            ),
            "model-00002-of-00002.safetensors": (
                "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43"
            ),
        },
        download_bytes=6_167_500_000,
        disk_bytes=1_860_000_000,
        quantize="Q4_0",
        decoding=Decoding(
            0.6,
            0.95,
            template_switches={"enable_thinking": False},
            # Its own header has today's date, which would void the stored prefix every day.
            system_switches="/system_override",
        ),
        memory_gb=7,
    ),
    SMALL: LocalModel(
        title="SmolLM2 1.7B",
        repo="HuggingFaceTB/SmolLM2-1.7B-Instruct",
        file="SmolLM2-1.7B-Instruct-Q4_0.gguf",
        sources={
            **DESCRIPTION_FILES,
            "model.safetensors": "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
        },
        download_bytes=3_422_777_952,
        disk_bytes=1_020_000_000,
        quantize="Q4_0",
        decoding=Decoding(0.2, 0.9, longest_reply=1024, template_switches={}),
        weak=True,
    ),
}


def suggested(memory_bytes: int) -> str:
    """The best that leaves room for the user's other programs."""
    return next(name for name, model in CATALOG.items() if model.memory_gb * 1e9 <= memory_bytes)
