/** Bridges to any JMS provider. */
@NullMarked
package io.crossdock.jms.bridge;

import org.jspecify.annotations.NullMarked;
