package io.crossdock.core.broker.tracing;

import io.crossdock.api.Settings;

/** The module for OTLP implements it, and is loaded only once an endpoint is set. */
public interface CollectorProvider {
    /** It makes no request. */
    Collector open(Settings settings);
}
