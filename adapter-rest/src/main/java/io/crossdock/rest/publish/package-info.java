/** The routes that send messages, and those that wait for a reply. */
@NullMarked
package io.crossdock.rest.publish;

import org.jspecify.annotations.NullMarked;
