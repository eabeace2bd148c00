/** Exports spans over OTLP/HTTP. Only a broker with {@code tracing.endpoint} loads it. */
@NullMarked
package io.crossdock.otlp;

import org.jspecify.annotations.NullMarked;
