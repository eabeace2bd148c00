/** Maps virtual hosts, exchanges and the arguments of queues and streams to core's definitions. */
@NullMarked
package io.crossdock.amqp.v091.topology;

import org.jspecify.annotations.NullMarked;
