/** A client's socket and JMS connection: the login, the order of commands, sends and transactions. */
@NullMarked
package io.crossdock.jms.session;

import org.jspecify.annotations.NullMarked;
