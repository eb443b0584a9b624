"""The models that Deskhand can fetch for itself."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class LocalModel:
    title: str
    repo: str
    file: str
    """The GGUF file that is kept."""
    download_bytes: int
    disk_bytes: int
    sha256: str | None = None
    """Of the large file that is downloaded."""
    quantize: str | None = None
    """Set where the repository has only safetensors, which are converted to this type."""
    weak: bool = False

    def path(self, models_folder: Path) -> Path:
        return models_folder / self.file

    @property
    def size_warning(self) -> str:
        kept = f", of which {self.disk_bytes / 1e9:.1f} GB is kept" if self.quantize else ""
        return f"{self.title} is a {self.download_bytes / 1e9:.1f} GB download{kept}."


DEFAULT = "local/default"
SMALL = "local/small"

CATALOG = {
    DEFAULT: LocalModel(
        title="Qwen3.5 4B",
        repo="unsloth/Qwen3.5-4B-GGUF",
        file="Qwen3.5-4B-Q4_K_M.gguf",
        download_bytes=2_740_937_888,
        disk_bytes=2_740_937_888,
        sha256="00fe7986ff5f6b463e62455821146049db6f9313603938a70800d1fb69ef11a4",
    ),
    SMALL: LocalModel(
        title="SmolLM2 1.7B",
        repo="HuggingFaceTB/SmolLM2-1.7B-Instruct",
        file="SmolLM2-1.7B-Instruct-Q4_0.gguf",
        download_bytes=3_422_777_952,
        disk_bytes=965_000_000,
        sha256="f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
        quantize="Q4_0",
        weak=True,
    ),
}
