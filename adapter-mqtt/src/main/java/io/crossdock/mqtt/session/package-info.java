/** A client's connection and session: the login, the order of packets, and incoming publishes. */
@NullMarked
package io.crossdock.mqtt.session;

import org.jspecify.annotations.NullMarked;
