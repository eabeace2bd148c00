/** The commands that run a broker, or work on its configuration and data. */
@NullMarked
package io.crossdock.cli.server;

import org.jspecify.annotations.NullMarked;
