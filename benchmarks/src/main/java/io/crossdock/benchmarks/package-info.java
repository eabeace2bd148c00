/** The command line, the workloads with their targets, and the report. */
@NullMarked
package io.crossdock.benchmarks;

import org.jspecify.annotations.NullMarked;
