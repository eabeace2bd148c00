package io.crossdock.system.crossing;

import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.trace.v1.ResourceSpans;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** An OTLP/HTTP collector that reads requests with OpenTelemetry's own protobuf classes, and that can misbehave. */
final class LoopbackCollector implements AutoCloseable {
    static final String LOGIN = "Basic a+b/c=";

    /** The status for a request that is never answered. */
    static final int SILENT = 0;

    /** A span, with its resource's attributes among its own. */
    record Seen(Span span, Map<String, String> attributes) {
        String id() {
            return HexFormat.of().formatHex(span.getSpanId().toByteArray());
        }

        String parent() {
            return HexFormat.of().formatHex(span.getParentSpanId().toByteArray());
        }

        String trace() {
            return HexFormat.of().formatHex(span.getTraceId().toByteArray());
        }
    }

    final AtomicInteger refused = new AtomicInteger();
    volatile int status = 200;
    private final Queue<Seen> seen = new ConcurrentLinkedQueue<>();
    private HttpServer server = listen(0);
    private final int port = server.getAddress().getPort();

    private HttpServer listen(int on) {
        HttpServer next = Party.unchecked(
                () -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), on), 0));
        next.createContext("/v1/traces", this::answer);
        next.start();
        return next;
    }

    String url() {
        return "http://127.0.0.1:" + port;
    }

    private void answer(HttpExchange exchange) throws IOException {
        var request = ExportTraceServiceRequest.parseFrom(new GZIPInputStream(exchange.getRequestBody()));
        int answer = LOGIN.equals(exchange.getRequestHeaders().getFirst("Authorization")) ? status : 401;
        if (answer == 200) {
            request.getResourceSpansList().forEach(this::keep);
        } else {
            refused.incrementAndGet();
        }
        if (answer != SILENT) {
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
        }
    }

    private void keep(ResourceSpans resource) {
        resource.getScopeSpansList().stream()
                .flatMap(scope -> scope.getSpansList().stream())
                .forEach(span -> seen.add(new Seen(
                        span,
                        Stream.concat(
                                        resource.getResource().getAttributesList().stream(),
                                        span.getAttributesList().stream())
                                .collect(Collectors.toMap(KeyValue::getKey, pair -> text(pair.getValue()))))));
    }

    private static String text(AnyValue value) {
        return value.hasIntValue()
                ? String.valueOf(value.getIntValue())
                : value.hasBoolValue() ? String.valueOf(value.getBoolValue()) : value.getStringValue();
    }

    List<Seen> all() {
        return List.copyOf(seen);
    }

    List<Seen> of(String trace) {
        return seen.stream().filter(each -> each.trace().equals(trace)).toList();
    }

    /** Waits until the trace has at least this many spans. */
    List<Seen> awaited(String trace, int spans) {
        return await().atMost(Stage.PATIENCE).until(() -> of(trace), found -> found.size() >= spans);
    }

    void reopen() {
        server = listen(port);
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
