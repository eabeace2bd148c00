/** The routes that receive, settle, stream and replay messages. */
@NullMarked
package io.crossdock.rest.delivery;

import org.jspecify.annotations.NullMarked;
