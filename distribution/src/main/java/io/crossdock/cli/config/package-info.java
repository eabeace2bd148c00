/** Reads the configuration file and the environment, and sets up logging. */
@NullMarked
package io.crossdock.cli.config;

import org.jspecify.annotations.NullMarked;
