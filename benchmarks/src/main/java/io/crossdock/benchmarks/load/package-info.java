/** What every generator shares: threads, sockets and the delivery check. */
@NullMarked
package io.crossdock.benchmarks.load;

import org.jspecify.annotations.NullMarked;
