/** The routes that define, inspect and operate the broker, and the matching sections of the configuration file. */
@NullMarked
package io.crossdock.rest.admin;

import org.jspecify.annotations.NullMarked;
