package io.crossdock.core.net;

import java.util.Set;

/**
 * What all connections share.
 *
 * @param open every connection that has not closed; any loop changes it
 */
record Transport(int preLoginBytes, long loginTimeoutMillis, Set<NettyConnection> open) {}
