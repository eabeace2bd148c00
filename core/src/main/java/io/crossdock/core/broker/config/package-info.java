/** The settings of the broker, and what its configuration file declares. */
@NullMarked
package io.crossdock.core.broker.config;

import org.jspecify.annotations.NullMarked;
