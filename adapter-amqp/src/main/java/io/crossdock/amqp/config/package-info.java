/** The settings that both versions of AMQP share. */
@NullMarked
package io.crossdock.amqp.config;

import org.jspecify.annotations.NullMarked;
