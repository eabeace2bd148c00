/** A client's connection: framing, login and the order of responses. */
@NullMarked
package io.crossdock.stream.session;

import org.jspecify.annotations.NullMarked;
