/** Consumers: prefetch, dispatch, and acknowledgement inside and outside transactions. */
@NullMarked
package io.crossdock.jms.delivery;

import org.jspecify.annotations.NullMarked;
