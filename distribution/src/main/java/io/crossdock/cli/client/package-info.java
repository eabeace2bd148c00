/** Calls the broker's REST API and prints its answers. */
@NullMarked
package io.crossdock.cli.client;

import org.jspecify.annotations.NullMarked;
