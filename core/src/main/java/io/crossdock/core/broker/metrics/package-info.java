/** The figures that Prometheus scrapes. */
@NullMarked
package io.crossdock.core.broker.metrics;

import org.jspecify.annotations.NullMarked;
