/** Generators on the stock Java clients. */
@NullMarked
package io.crossdock.benchmarks.clients;

import org.jspecify.annotations.NullMarked;
