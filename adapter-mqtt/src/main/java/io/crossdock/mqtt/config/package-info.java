/** The adapter's settings and counters. */
@NullMarked
package io.crossdock.mqtt.config;

import org.jspecify.annotations.NullMarked;
