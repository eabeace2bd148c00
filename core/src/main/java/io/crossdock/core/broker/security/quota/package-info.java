/** The limits of users and listeners, and how much of them is in use. */
@NullMarked
package io.crossdock.core.broker.security.quota;

import org.jspecify.annotations.NullMarked;
