/** Reads partitions for Fetch requests, and remembers them between the requests of a fetch session. */
@NullMarked
package io.crossdock.stream.fetch;

import org.jspecify.annotations.NullMarked;
