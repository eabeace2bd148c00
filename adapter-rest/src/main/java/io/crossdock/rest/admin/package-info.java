/** The routes that define, inspect and operate the broker, and the same definitions as sections of its file. */
@NullMarked
package io.crossdock.rest.admin;

import org.jspecify.annotations.NullMarked;
