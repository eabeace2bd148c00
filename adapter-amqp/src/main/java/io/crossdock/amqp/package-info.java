/** The AMQP listener. Each version of the protocol has a package below this one. */
@NullMarked
package io.crossdock.amqp;

import org.jspecify.annotations.NullMarked;
