package io.crossdock.otlp;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.tracing.Collector;
import io.crossdock.core.broker.tracing.CollectorProvider;

/** What core finds by {@link java.util.ServiceLoader}. */
public final class OtlpProvider implements CollectorProvider {
    @Override
    public Collector open(Settings settings) {
        return new OtlpCollector(settings);
    }
}
