/** Holds spans until an OpenTelemetry collector takes them. */
@NullMarked
package io.crossdock.core.broker.tracing;

import org.jspecify.annotations.NullMarked;
