/** The command line. {@code serve} runs the broker, and every other command is a client of its REST API. */
@NullMarked
package io.crossdock.cli;

import org.jspecify.annotations.NullMarked;
