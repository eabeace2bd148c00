/** Serves the files of the web console. */
@NullMarked
package io.crossdock.rest.console;

import org.jspecify.annotations.NullMarked;
