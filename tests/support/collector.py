"""An OpenTelemetry collector on loopback, which reads requests by the protocol's own schema."""

from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

from tests.support.http import LoopbackServer

PROTOBUF = "application/x-protobuf"


class FakeCollector(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.status, self.rejects = 200, 0
        self.requests, self.spans = [], []

    def handle(self, request):
        self.requests.append(request)
        if (request.command, request.path) != ("POST", "/v1/traces"):
            return request.reply(404)
        if request.headers["Content-Type"] != PROTOBUF:
            return request.reply(415)
        for batch in service.ExportTraceServiceRequest.FromString(request.body).resource_spans:
            self.spans += [span for scope in batch.scope_spans for span in scope.spans]
        if any((len(span.trace_id), len(span.span_id)) != (16, 8) for span in self.spans):
            return request.reply(400)
        reply = service.ExportTraceServiceResponse()
        reply.partial_success.rejected_spans = self.rejects
        return request.reply(self.status, reply.SerializeToString(), content_type=PROTOBUF)


def attributes(span):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in span.attributes}
