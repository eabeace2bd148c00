/** Converts messages and values to and from JSON and HTTP headers. */
@NullMarked
package io.crossdock.rest.codec;

import org.jspecify.annotations.NullMarked;
