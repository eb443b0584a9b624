"""One run's models: tiers, retries, the money cap, and every attempt in the log."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from agent_core.config.agent import ExecutionConfig
from agent_core.config.models import ModelSpec, Tier
from agent_core.config.settings import ProviderLimits
from agent_core.errors import DeskhandError
from agent_core.events import Message, ModelFinished, ModelStarted, Notice, Waiting
from agent_core.models.budget import Budget, Reservation
from agent_core.models.capabilities import Capabilities
from agent_core.models.failures import TRANSIENT, UNUSABLE, failure, without_remedy
from agent_core.models.gateway import Endpoint, Gateway, Reply
from agent_core.models.history import estimate_tokens
from agent_core.models.lanes import Lane
from agent_core.models.pictures import PICTURE
from agent_core.models.recording import Request, RequestRecorder, TextStream, Visible
from agent_core.storage.run_log import RunLog

# Past this, the user is better served by a stop that they can resume.
LONGEST_WAIT = 300.0
ATTEMPTS_WHEN_HOPELESS = 3
# For the most that a call may cost. Output is up to eight times as dear as input.
DEAREST_INPUT_PRICE, OUTPUT_TO_INPUT, LONGEST_OUTPUT = 15e-6, 8, 8192
_HOPELESS = ("unreachable", "silent", "empty")


class ModelClient:
    def __init__(
        self,
        gateway: Gateway,
        specs: dict[Tier, ModelSpec],
        log: RunLog,
        limits: ProviderLimits,
        execution: ExecutionConfig,
        budget: Budget,
        tier: Tier = "strong",
    ) -> None:
        self.budget = budget
        self.specs = dict(specs)
        self.tier = tier
        """The tier that does the work, and so the default for every call."""
        self._first_tier = tier
        self._gateway = gateway
        self._log = log
        self._limits = limits
        self._execution = execution
        self._recorder = RequestRecorder(log)
        self._endpoints: dict[str, Endpoint] = {}
        self._connecting = asyncio.Lock()
        self._replay_state = True
        self._rate_limit_streak = 0

    async def endpoint(self, tier: Tier | None = None) -> Endpoint:
        spec = self.specs[tier or self.tier]
        try:
            return await self._connect(spec)
        except DeskhandError as error:
            if not self._hand_back(spec, error):
                raise
        return await self.endpoint(tier)

    async def capabilities(self, tier: Tier | None = None) -> Capabilities:
        return Capabilities.of(await self.endpoint(tier))

    async def at_once(self) -> int:
        """How many calls the working model's provider may have at a time."""
        endpoint = await self.endpoint()
        lane = self._gateway.lanes.get(endpoint.provider, endpoint.api_base, self._limits)
        return lane.concurrency

    def child(self, log: RunLog, execution: ExecutionConfig, tier: Tier | None) -> "ModelClient":
        """It spends from this budget, and has the models that are connected already."""
        budget, tier = self.budget.child(execution.max_cost), tier or self.tier
        child = ModelClient(self._gateway, self.specs, log, self._limits, execution, budget, tier)
        child._endpoints, child._connecting = self._endpoints, self._connecting
        return child

    async def _connect(self, spec: ModelSpec) -> Endpoint:
        key = spec.model_dump_json()
        async with self._connecting:
            if key not in self._endpoints:
                endpoint = await self._gateway.connect(spec, self._log.progress, self._tell_user)
                self._endpoints[key] = endpoint
                unpriced = not (endpoint.is_priced or endpoint.local)
                if unpriced and self.budget.is_capped:
                    self._tell_user(
                        f"{spec.short_name} has no known price, so the money cap can't hold."
                    )
        return self._endpoints[key]

    def escalate(self, reason: str) -> bool:
        """Hand the work to `extra_strong`, if that is another model."""
        if self.specs["extra_strong"] == self.specs[self.tier]:
            return False
        self.tier = "extra_strong"
        text = f"{self.specs[self.tier].short_name} takes over: {reason}"
        self._log.emit(Notice(topic="escalation", text=text, for_user=True))
        return True

    def _hand_back(self, spec: ModelSpec, error: DeskhandError) -> bool:
        """If `error` makes `spec` unusable, give its tiers to the model that began the run."""
        first = self.specs[self._first_tier]
        if error.code not in UNUSABLE or spec == first:
            return False
        if spec in self.specs.values():  # calls that run side by side fail together
            if self.specs[self.tier] == spec:
                self.tier = self._first_tier
            self.specs = {tier: first if one == spec else one for tier, one in self.specs.items()}
            reported, which = self._gateway.reported_unusable, (self._log.chat, spec.model)
            text = f"{spec.short_name} can't be used, so {first.short_name} does its work. "
            text += without_remedy(error)
            self._log.emit(Notice(topic="model", text=text, for_user=which not in reported))
            reported.add(which)
        return True

    def _learn_window(self, spec: ModelSpec, error: DeskhandError) -> bool:
        """Adopt the window that an overflow states, if it is smaller than we took it to be."""
        key, window = spec.model_dump_json(), error.details.get("window")
        if not window or window >= self._endpoints[key].context_window:
            return False
        self._endpoints[key] = self._gateway.learn_window(self._endpoints[key], window)
        self._tell_user(
            f"{spec.short_name} reads only {window:,} tokens at a time, so it gets less at each "
            "step. If you run it yourself, load it with a larger context length."
        )
        return True

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        purpose: str,
        tier: Tier | None = None,
        schema: dict[str, Any] | None = None,
        visible: Visible | None = None,
        most_attempts: int | None = None,
        fixed: int = 0,
        **parameters: Any,
    ) -> Reply:
        """Call a model, retrying what can pass. A refusal is a reply, not an error.

        With `schema` the reply is JSON of that shape. With `visible`, text streams to the user.
        The first `fixed` messages are the same in every chat. Other `parameters`, such as
        `tools`, are litellm's.

        Raises `prepare_again` if the request was made for a model or a window that turned out not
        to be there. The caller prepares it again. One message of plain text is just sent again.
        """
        if schema:
            parameters["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        while True:
            endpoint = await self.endpoint(tier)
            used = tier or self.tier
            spec = self.specs[used]
            started = ModelStarted(
                tier=used, model=endpoint.name, purpose=purpose, host=endpoint.host
            )
            try:
                return await self._with_retries(
                    started, endpoint, messages, parameters, visible, most_attempts, fixed
                )
            except DeskhandError as error:
                handed_back = self._hand_back(spec, error)
                if not handed_back and not self._learn_window(spec, error):
                    raise
                suits_any_model = len(messages) == 1 and PICTURE not in messages[0]
                if not (handed_back and suits_any_model):
                    raise DeskhandError(str(error), "prepare_again") from error

    async def read_ahead(self, messages: Sequence[Message], *, fixed: int) -> None:
        """Have a built-in model read the start of a prompt whose question is still to come."""
        endpoint = await self.endpoint()
        request = self._gateway.build_request(endpoint, messages, {})
        lane = self._gateway.lanes.get(endpoint.provider, endpoint.api_base, self._limits)
        async with lane.slots:
            await self._gateway.read_ahead(
                endpoint, *request, self._log.progress, fixed=fixed, is_open=True
            )

    async def _with_retries(
        self,
        started: ModelStarted,
        endpoint: Endpoint,
        messages: Sequence[Message],
        parameters: dict[str, Any],
        visible: Visible | None,
        most_attempts: int | None,
        fixed: int,
    ) -> Reply:
        lane = self._gateway.lanes.get(endpoint.provider, endpoint.api_base, self._limits)
        attempts = 0
        while True:
            request = self._gateway.build_request(
                endpoint, messages, parameters, replay_state=self._replay_state
            )
            async with self._reserve(endpoint, started.purpose, request) as reservation, lane.slots:
                await self._wait_for(lane)
                try:
                    reply = await self._attempt(
                        started, endpoint, request, visible, reservation, fixed
                    )
                except DeskhandError as error:
                    attempts += 1
                    if attempts == most_attempts:
                        raise
                    self._prepare_retry(error, attempts, lane)
                    continue
            lane.succeeded()
            self._rate_limit_streak = 0
            return reply

    async def _attempt(
        self,
        started: ModelStarted,
        endpoint: Endpoint,
        request: Request,
        visible: Visible | None,
        reservation: Reservation,
        fixed: int,
    ) -> Reply:
        with self._log.span():
            self._recorder.record(started, request)
            stream = TextStream(self._log, visible)
            try:
                try:
                    progress, silence = self._log.progress, self._execution.silence_seconds
                    await self._gateway.read_ahead(endpoint, *request, progress, fixed=fixed)
                    reply = await self._gateway.attempt(endpoint, *request, silence, stream.add)
                finally:
                    stream.flush()
            except DeskhandError as error:
                if error.code != "content_filter":
                    self._log.emit(ModelFinished(error=str(error)))
                    raise
                message = {"role": "assistant", "content": str(error)}
                reply = Reply(message=message, finish_reason="content_filter")
            reservation.cost = reply.usage.cost_usd
            usable = reply.text.strip() or reply.calls or reply.refused
            empty = None if usable else failure("empty", endpoint.who)
            self._log.emit(ModelFinished(**dict(reply), error=str(empty) if empty else None))
            if empty:
                raise empty
            # Not as redacted: a model is never shown a key, so a match is a word that it meant.
            return reply

    def _prepare_retry(self, error: DeskhandError, attempts: int, lane: Lane) -> None:
        """Raise `error` unless another attempt is worth making."""
        if error.code == "stale_thinking" and self._replay_state:
            self._replay_state = False
            return
        if error.code not in TRANSIENT:
            raise error
        retry_after = error.details.get("retry_after")
        if (retry_after or 0) > LONGEST_WAIT:
            minutes = round(error.details["retry_after"] / 60)
            raise DeskhandError(f"{error} It asks for a pause of {minutes} minutes.", error.code)
        allowed = self._limits.attempts
        if error.code in _HOPELESS:
            allowed = min(allowed, ATTEMPTS_WHEN_HOPELESS)
        if error.code == "rate_limited":
            # Counted across calls, so that a review or a summary does not start the wait anew.
            self._rate_limit_streak += 1
            attempts = max(attempts, self._rate_limit_streak)
        lane.cool_down(str(error).partition(" (")[0], self._limits.backoff_seconds, retry_after)
        if attempts >= allowed:
            raise error

    async def _wait_for(self, lane: Lane) -> None:
        while seconds := lane.seconds_to_wait:
            self._log.emit(Waiting(seconds=seconds, reason=lane.reason))
            await asyncio.sleep(seconds + 0.002)  # timers may fire a little early

    def _reserve(
        self, endpoint: Endpoint, purpose: str, request: Request
    ) -> AbstractAsyncContextManager[Reservation]:
        price = endpoint.input_price
        if price == 0 or not endpoint.is_priced:
            return nullcontext(Reservation(None))
        tokens = estimate_tokens(request) if self.budget.is_capped else 0
        output = request[1].get("max_tokens") or LONGEST_OUTPUT
        most = (price or DEAREST_INPUT_PRICE) * (2 * tokens + OUTPUT_TO_INPUT * output)
        least = tokens * price if price else self.budget.dearest_call
        return self.budget.reserve((endpoint.name, purpose), least, most)

    def _tell_user(self, text: str) -> None:
        self._log.emit(Notice(topic="model", text=text, for_user=True))
