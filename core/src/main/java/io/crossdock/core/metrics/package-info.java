/** The figures that Prometheus scrapes. */
@NullMarked
package io.crossdock.core.metrics;

import org.jspecify.annotations.NullMarked;
