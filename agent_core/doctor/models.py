"""Checks of the code that runs models, and of the models that the user chose."""

from contextlib import closing

from agent_core.config.models import EMBEDDED_PREFIX, TIERS, ModelSpec
from agent_core.doctor.context import CheckContext
from agent_core.errors import DeskhandError, in_terminal
from agent_core.models.embedded.catalog import CATALOG
from agent_core.models.gateway import Gateway
from agent_core.models.probe import probe
from agent_core.runtime.services import Services
from agent_core.workers.worker import call_once, ignore


async def engine(context: CheckContext) -> str:
    path = context.folder / "tiny.gguf"
    word = await call_once("agent_core.doctor.tiny_model", "write", path=str(path))
    with closing(Services(context.scratch_profile)) as services:
        gateway, spec = services.gateway, ModelSpec(model=f"{EMBEDDED_PREFIX}{path}")
        endpoint = await gateway.connect(spec, ignore, ignore)
        asked = [{"role": "user", "content": "Hello"}]
        request = gateway.build_request(endpoint, asked, {"max_tokens": 2})
        reply = await gateway.attempt(endpoint, *request, silence=None)
    if word not in reply.text:
        raise DeskhandError(f"A test model that can only say “{word}” said “{reply.text}”.")
    return "llama.cpp ran a tiny test model, and litellm brought its reply."


async def model(context: CheckContext) -> str:
    with closing(Services(context.profile)) as services:
        tiers = services.settings.load().tiers
        chosen = {(one.model, one.api_base): one for tier in TIERS if (one := tiers.get(tier))}
        if not chosen:
            raise DeskhandError(
                "No model is chosen yet. Choose one in Settings."
                + in_terminal("run `deskhand models use NAME`")
            )
        try:
            return " ".join([await _try(services.gateway, spec) for spec in chosen.values()])
        except DeskhandError as error:
            raise DeskhandError(services.keys.redact(str(error))) from error


async def _try(gateway: Gateway, spec: ModelSpec) -> str:
    if spec.model in CATALOG and not gateway.embedded.is_installed(spec.model):
        raise DeskhandError(
            f"{CATALOG[spec.model].title} is not downloaded. Test it in Settings to fetch it."
            + in_terminal(f"run `deskhand models download {spec.model}`")
        )
    endpoint = await gateway.connect(spec, ignore, ignore)
    if endpoint.local:
        return (await probe(gateway, endpoint)).summary
    key = "has a key" if endpoint.api_key else "has no key"
    return f"{spec.model} {key}, and was not called. The model settings can test the connection."
