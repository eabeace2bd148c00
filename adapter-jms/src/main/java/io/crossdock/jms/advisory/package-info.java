/** ActiveMQ's advisory topics and its statistics plug-in. */
@NullMarked
package io.crossdock.jms.advisory;

import org.jspecify.annotations.NullMarked;
