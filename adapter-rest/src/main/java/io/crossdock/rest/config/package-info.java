/** The settings of the REST adapter. */
@NullMarked
package io.crossdock.rest.config;

import org.jspecify.annotations.NullMarked;
