/** The commands that send, receive and follow messages. */
@NullMarked
package io.crossdock.cli.message;

import org.jspecify.annotations.NullMarked;
