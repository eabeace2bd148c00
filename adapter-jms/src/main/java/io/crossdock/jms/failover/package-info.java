/** Remembers what a failover client has sent, so that a replay is not stored twice. */
@NullMarked
package io.crossdock.jms.failover;

import org.jspecify.annotations.NullMarked;
