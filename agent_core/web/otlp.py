"""Delivering spans to an OpenTelemetry collector: OTLP over HTTP, as protobuf."""

from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from agent_core import __version__
from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_of
from agent_core.web.client import Client

MEDIA_TYPE = "application/x-protobuf"


async def export(
    client: Client, address: str, headers: dict[str, str], spans: list[dict[str, Any]]
) -> None:
    request = service.ExportTraceServiceRequest()
    batch = request.resource_spans.add()
    about = {"service.name": "deskhand", "service.version": __version__}
    batch.resource.attributes.extend(_pairs(about))
    scope = batch.scope_spans.add(spans=map(_span, spans))
    scope.scope.name, scope.scope.version = "deskhand", __version__
    reply = await client.request(
        address,
        method="POST",
        headers={**headers, "Content-Type": MEDIA_TYPE, "Accept": MEDIA_TYPE},
        content=request.SerializeToString(),
    )
    collector = f"The collector at {host_of(address)}"
    if not 200 <= reply.status < 300:
        raise DeskhandError(f"{collector} answered HTTP {reply.status}. Check its address and key.")
    if "html" in reply.headers.get("Content-Type", ""):
        raise DeskhandError(f"{collector} answered with a web page. Check its address and port.")
    try:
        partial = service.ExportTraceServiceResponse.FromString(reply.body).partial_success
    except DecodeError:  # some answer in JSON, whatever they were sent
        return
    if partial.rejected_spans:
        said = partial.error_message[:200]
        raise DeskhandError(f"{collector} rejected {partial.rejected_spans} spans. {said}".strip())


def _span(span: dict[str, Any]) -> Span:
    return Span(
        trace_id=bytes.fromhex(span["trace"]),
        span_id=bytes.fromhex(span["id"]),
        parent_span_id=bytes.fromhex(span["parent"]),
        name=span["name"],
        kind=Span.SPAN_KIND_CLIENT if span["client"] else Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=_nanoseconds(span["start"]),
        end_time_unix_nano=_nanoseconds(span["end"]),
        attributes=_pairs(span["attributes"]),
        events=[
            Span.Event(name=one["name"], time_unix_nano=_nanoseconds(one["at"]))
            for one in span["events"]
        ],
        status=Status(code=Status.STATUS_CODE_ERROR) if span["failed"] else None,
    )


def _pairs(attributes: dict[str, Any]) -> list[KeyValue]:
    return [KeyValue(key=name, value=_value(value)) for name, value in attributes.items()]


def _value(value: object) -> AnyValue:
    match value:
        case int():
            return AnyValue(int_value=value)
        case float():
            return AnyValue(double_value=value)
        case list():
            return AnyValue(array_value=ArrayValue(values=map(_value, value)))
    return AnyValue(string_value=str(value))


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e6) * 1000
