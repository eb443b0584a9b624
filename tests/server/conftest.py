import asyncio

import httpx
import openai
import pytest

from agent_core.commands import RunOptions
from agent_core.config.models import Tiers
from agent_core.server.listening import Server, listen
from agent_core.server.routes import Api

TOKEN = "the-token-of-the-test"


@pytest.fixture
async def address(runtime, provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    options = RunOptions(tiers=Tiers(strong=provider.spec()), memory=False)
    server = Server(Api(runtime, options, TOKEN))
    with listen(0) as socket:
        serving = asyncio.create_task(server.serve([socket]))
        yield f"http://127.0.0.1:{socket.getsockname()[1]}/v1"
        server.stop()
        await serving


@pytest.fixture
async def client(address):
    async with openai.AsyncOpenAI(base_url=address, api_key=TOKEN) as client:
        yield client


@pytest.fixture
async def http(address):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with httpx.AsyncClient(base_url=address, headers=headers, timeout=120) as http:
        yield http
