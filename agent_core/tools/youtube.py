"""What is said and shown in a YouTube video."""

from pathlib import Path

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.events import Effects, SourceFetched
from agent_core.tools.base import Step
from agent_core.tools.context import AgentContext
from agent_core.tools.sources import kept_source, show_source
from agent_core.tools.web import OnlineTool
from agent_core.web.videos import clock, seconds_in, video_id, watch_address

DOWNLOAD_SECONDS = 900


class YoutubeTranscriptTool(OnlineTool):
    """Read a YouTube video's captions, with times in seconds."""

    tool_family = "recordings"
    tool_effects = Effects(sends=True, origin="source")

    url: str
    language: str = "en"
    find: str | None = None
    offset: int = Field(0, ge=0)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return context.web.is_open and context.mentions("youtu")

    @property
    def call_step(self) -> Step:
        return "read", "a video's captions"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        video = video_id(self.url)
        origin = watch_address(video)
        address = f"{origin}#captions={self.language}"
        source = kept_source(context, address, None, continuing=True)
        if source is None:
            permit = await context.web.video(video, origin)
            document = await context.services.web.call_library(
                "transcript",
                permit,
                context.log.progress,
                3 * permit.seconds,
                video=video,
                language=self.language,
                folder=str(context.services.library.folder),
            )
            source = context.log.emit(
                SourceFetched(address=address, origin=origin, document=document)
            )
        return await show_source(context, source, self.offset, self.find)


class YoutubeFrameAtTool(OnlineTool):
    """Save the frame of a YouTube video at a time such as 83 or 1:23, as an image."""

    tool_family = "recordings"
    tool_effects = Effects(sends=True)

    url: str
    time: str

    @property
    def call_step(self) -> Step:
        return "take", f"a video's frame at {self.time}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        video, seconds = video_id(self.url), seconds_in(self.time)
        address = f"{watch_address(video)}#frame={seconds:g}"
        kept = kept_source(context, address, None, continuing=True)
        if kept and kept.file:
            image = Path(kept.file)
        else:
            image = await _take_frame(context, video, seconds)
            origin = f"{watch_address(video)}&t={int(seconds)}"
            context.log.emit(SourceFetched(address=address, origin=origin, file=str(image)))
            context.offer_file(image)
        return (
            f"The frame at {clock(seconds)} is saved as {context.paths.name_of(image)}. Look at it "
            "with inspect_visual_content."
        )


async def _take_frame(context: AgentContext, video: str, seconds: float) -> Path:
    permit = await context.web.video(video, watch_address(video))
    image = context.paths.new_scratch_file(f"frame-{video}-{seconds:g}s.jpg")
    await context.services.web.call_library(
        "frame",
        permit,
        context.log.progress,
        DOWNLOAD_SECONDS,
        video=video,
        seconds=seconds,
        folder=str(context.services.profile.chat_folder(context.log.chat) / "videos"),
        target=str(image),
    )
    return image
