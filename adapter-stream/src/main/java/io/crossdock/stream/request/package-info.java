/** The handlers of Kafka's requests. {@link io.crossdock.stream.request.Apis} lists them. */
@NullMarked
package io.crossdock.stream.request;

import org.jspecify.annotations.NullMarked;
