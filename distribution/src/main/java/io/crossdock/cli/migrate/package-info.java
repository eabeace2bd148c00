/** Moves in from another broker. Each broker's package reads it into a plan, which {@code plan} shows and carries out. */
@NullMarked
package io.crossdock.cli.migrate;

import org.jspecify.annotations.NullMarked;
