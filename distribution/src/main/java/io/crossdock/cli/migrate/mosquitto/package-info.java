/** Reads Mosquitto into a plan. */
@NullMarked
package io.crossdock.cli.migrate.mosquitto;

import org.jspecify.annotations.NullMarked;
