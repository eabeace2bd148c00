/** Logins and permissions. */
@NullMarked
package io.crossdock.core.broker.security;

import org.jspecify.annotations.NullMarked;
