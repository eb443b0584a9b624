"""Asking a server which models it has, and what they can do."""

from contextlib import suppress
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.events import Record
from agent_core.models.failures import failure
from agent_core.safety.addresses import host_of
from agent_core.safety.hops import failed_hop
from agent_core.safety.network import NetworkPolicy

OLLAMA_WINDOW = 16384

Json = dict[str, Any]


class ListedModel(Record):
    name: str
    context_window: int | None = None
    vision: bool | None = None


class Listing(Record):
    address: str
    """Where the server turned out to answer."""
    models: tuple[ListedModel, ...]


class Server:
    """It is used in the helper process."""

    def __init__(self, who: str, network: Json, key: str | None = None) -> None:
        self._who = who
        self._policy = NetworkPolicy(**network)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    async def ollama_models(self, address: str) -> Json:
        listed = await self._entries(f"{address}/api/tags", "models", "name")
        if listed is None:
            raise self._no_list()
        return {"address": address, "models": [{"name": one["name"]} for one in listed]}

    async def describe_ollama(self, address: str, name: str) -> Json:
        shown = await self._ask("POST", f"{address}/api/show", json={"model": name})
        if shown is None:
            raise failure("no_model", self._who, "it has to be downloaded in Ollama first")
        details = shown.get("model_info", {})
        windows = [size for key, size in details.items() if key.endswith(".context_length")]
        capabilities = shown.get("capabilities", ["tools"])
        return {
            # "ollama/" would paste the tools into the prompt.
            "model": f"ollama_chat/{name}",
            "provider": "ollama",
            "context_window": min([*windows, OLLAMA_WINDOW]),
            "native_tools": "tools" in capabilities,
            "vision": "vision" in capabilities,
        }

    async def models(self, address: str) -> Json:
        """In OpenAI's format. The address that comes back has `/v1` added if that was missing."""
        for base in dict.fromkeys([address, address.removesuffix("/v1") + "/v1"]):
            if (listed := await self._entries(f"{base}/models", "data", "id")) is not None:
                models = [_facts(one) for one in listed if "embed" not in one["id"].lower()]
                return {"address": base, "models": sorted(models, key=lambda one: one["name"])}
        raise self._no_list()

    async def describe_lm_studio(self, address: str, name: str) -> Json:
        """The window is the one that the model is loaded with, which only LM Studio's API tells."""
        with suppress(DeskhandError):  # the call itself will say what is wrong
            own_api = address.removesuffix("/v1") + "/api/v0/models"
            for one in await self._entries(own_api, "data", "id") or ():
                if one["id"] == name:
                    window = _size(one.get("loaded_context_length"))
                    return {"context_window": window, "vision": one.get("type") == "vlm"}
        return {}

    def _no_list(self) -> DeskhandError:
        return DeskhandError(
            f"{self._who} gave no list of models. Check the address, or type the model's name.",
            "no_model",
        )

    async def _entries(self, url: str, under: str, named_by: str) -> list[Json] | None:
        listed = (await self._ask("GET", url) or {}).get(under)
        if not isinstance(listed, list):
            return None
        return [e for e in listed if isinstance(e, dict) and isinstance(e.get(named_by), str)]

    async def _ask(self, method: str, url: str, **options: Any) -> Json | None:
        """None if there is no such route. Many servers answer one with their own web page."""
        import httpx

        proxy, trust = self._policy.proxy_for(url), self._policy.ssl_context()
        try:
            async with httpx.AsyncClient(
                timeout=10, proxy=proxy, verify=trust, trust_env=False
            ) as client:
                reply = await client.request(method, url, headers=self._headers, **options)
            if reply.status_code in (401, 403):
                raise failure("bad_key", self._who, reply.reason_phrase)
            if reply.status_code in (404, 405):
                return None
            reply.raise_for_status()
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            cause = str(error).partition("\n")[0] or "it did not answer"
            raise blocked(error, url, proxy) or failure("unreachable", self._who, cause) from error
        with suppress(ValueError):
            if isinstance(answer := reply.json(), dict):
                return answer
        return None


def blocked(error: Exception, address: str, proxy: str | None) -> DeskhandError | None:
    """A proxy or a certificate stood in the way. Trying again would not help."""
    hop = failed_hop(error, host_of(address), proxy)
    return hop if hop and hop.code != "unreachable" else None


def _facts(listed: Json) -> Json:
    """OpenRouter and vLLM say more than the name."""
    architecture = listed.get("architecture")
    inputs = architecture.get("input_modalities") if isinstance(architecture, dict) else None
    return {
        "name": listed["id"],
        "context_window": _size(listed.get("context_length") or listed.get("max_model_len")),
        "vision": "image" in inputs if isinstance(inputs, list) else None,
    }


def _size(stated: object) -> int | None:
    return stated if isinstance(stated, int) and stated >= 1024 else None
