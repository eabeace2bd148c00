/** Keys and certificates that are replaced while the broker runs. */
@NullMarked
package io.crossdock.core.broker.security.trust;

import org.jspecify.annotations.NullMarked;
