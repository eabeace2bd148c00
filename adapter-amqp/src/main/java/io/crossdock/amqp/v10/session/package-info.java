/** Connections, sessions, links and transactions, whose protocol state the protonj2 engine keeps. */
@NullMarked
package io.crossdock.amqp.v10.session;

import org.jspecify.annotations.NullMarked;
