/** A command's streams, environment and exit code. */
@NullMarked
package io.crossdock.cli.shell;

import org.jspecify.annotations.NullMarked;
