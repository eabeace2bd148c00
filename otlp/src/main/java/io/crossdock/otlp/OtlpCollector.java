package io.crossdock.otlp;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.TracingSettings;
import io.crossdock.core.broker.tracing.Collector;
import io.crossdock.core.engine.trace.Span;
import io.opentelemetry.api.metrics.MeterProvider;
import io.opentelemetry.exporter.internal.FailedExportException;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.common.export.RetryPolicy;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.data.SpanData;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends spans with OpenTelemetry's exporter. Its tracer is not used, since a span's id must be known to other nodes before the span ends,
 * and nothing is registered globally.
 */
final class OtlpCollector implements Collector {
    private static final int ATTEMPTS = 3;

    private final OtlpHttpSpanExporter exporter;
    private final String service;
    private final long patienceMillis;

    OtlpCollector(Settings settings) {
        service = settings.get(TracingSettings.SERVICE);
        RetryPolicy retries = RetryPolicy.builder().setMaxAttempts(ATTEMPTS).build();
        patienceMillis = ATTEMPTS
                * settings.get(TracingSettings.TIMEOUT)
                        .plus(retries.getMaxBackoff())
                        .toMillis();
        var builder = OtlpHttpSpanExporter.builder()
                .setEndpoint(requireNonNull(TracingSettings.endpoint(settings)).toString())
                .setTimeout(settings.get(TracingSettings.TIMEOUT))
                .setConnectTimeout(settings.get(TracingSettings.TIMEOUT))
                .setRetryPolicy(retries)
                .setMeterProvider(MeterProvider.noop())
                .setCompression("gzip");
        TracingSettings.headers(settings).forEach(builder::addHeader);
        exporter = builder.build();
    }

    @Override
    public void send(List<Span> spans) throws IOException, InterruptedException {
        Map<Span.Source, Resource> resources = new HashMap<>();
        CompletableResultCode result = exporter.export(spans.stream()
                .<SpanData>map(
                        span -> new ExportedSpan(span, resources.computeIfAbsent(span.source(), this::resourceOf)))
                .toList());
        CountDownLatch ended = new CountDownLatch(1);
        result.whenComplete(ended::countDown);
        // The exporter's own timeout ends at the answer's headers, so a collector that stalls after those needs this
        // one.
        if (!ended.await(patienceMillis, TimeUnit.MILLISECONDS)) {
            throw new IOException("it does not finish its answer");
        } else if (!result.isSuccess()) {
            throw new IOException(why(result.getFailureThrowable()));
        }
    }

    private Resource resourceOf(Span.Source source) {
        return Resource.builder()
                .put("service.name", service)
                .put("service.namespace", source.namespace())
                .put("service.instance.id", String.valueOf(source.node()))
                .build();
    }

    private static String why(@Nullable Throwable failure) {
        if (failure instanceof FailedExportException.HttpExportException export) {
            return export.getResponse() != null
                    ? "it answers with the status " + export.getResponse().getStatusCode()
                    : export.getCause() + " (the endpoint must speak OTLP/HTTP, as a rule on port 4318)";
        }
        return String.valueOf(failure);
    }

    @Override
    public void close() {
        exporter.shutdown();
    }
}
